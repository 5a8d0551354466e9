"""`eexsim demo`: a known excess fraction, recovered from a mock sample."""
