"""Power laws fitted to the rise."""
