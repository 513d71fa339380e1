"""What a person can change from the UI: each module asks its questions, and a Clerk writes the answer down."""
