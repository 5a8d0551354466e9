"""Light curves, bands, dust and the readers of photometry files."""
