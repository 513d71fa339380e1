"""Search, timelines and trending topics over the posts in a database."""
