"""The engine: posts in, event revisions out. It opens no file and reads no clock."""
