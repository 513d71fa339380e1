"""One module for each method. Each has `find(corpus)`, which yields candidates."""
