"""The map: where things fall on screen, the Braille canvas, and what is drawn on it."""
