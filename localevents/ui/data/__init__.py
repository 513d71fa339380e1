"""What the UI asks of the database. Every function here runs on a worker thread."""
