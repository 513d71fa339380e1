"""One happening is one event: opening, following, merging, describing and ending it."""
