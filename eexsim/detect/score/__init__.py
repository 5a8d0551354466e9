"""The score: a log Bayes factor for an early excess over a smooth rise."""
