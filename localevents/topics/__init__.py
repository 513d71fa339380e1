"""Methods that need no position: topics, search and timelines."""
