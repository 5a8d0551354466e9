"""The search for the best use of so many hours on one telescope."""
