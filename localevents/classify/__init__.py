"""The `classify` command's model, which judges a cluster of posts that has no stream around it."""
