"""What an event says of itself: its category, severity, position, title, examples and evidence."""
