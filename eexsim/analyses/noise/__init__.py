"""`eexsim noise`: noise settings measured in pre-explosion photometry."""
