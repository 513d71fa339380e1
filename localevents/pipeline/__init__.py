"""The one way for posts into the engine, and from there into the database."""
