"""Sources that the daemon reads as posts are written."""
