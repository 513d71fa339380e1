"""Finds local events in social posts."""
