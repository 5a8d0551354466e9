"""`eexsim rate`: R_x from a campaign and a sample."""
