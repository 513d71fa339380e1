"""Files on disk: found, unpacked, recognised, read, put in order and replayed."""
