"""The report as HTML: written to one self-contained file, or served live. Neither fetches anything from elsewhere."""
