"""A user's own places: importing them, their file, and laying them over the shipped gazetteer."""
