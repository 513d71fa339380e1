"""What a post says: its words, mood, and whether it tells of something happening."""
