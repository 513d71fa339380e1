"""Hearing posts that have no coordinates: which could matter, who is local, and where each is about."""
