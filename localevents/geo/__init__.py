"""Where a post is: cells, the gazetteer and the geotagger."""
