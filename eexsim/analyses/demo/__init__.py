"""`eexsim demo`: a known excess fraction, recovered from a mock sample."""

INJECTIONS = 10_000
