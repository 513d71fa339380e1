"""Scoring the detector against known events, and refitting its classifier."""
