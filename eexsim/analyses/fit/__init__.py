"""One supernova at a time: whether it has an excess, how large that is, and what made it."""
