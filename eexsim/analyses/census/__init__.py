"""The census: the share of a sample of supernovae with an excess, against its height."""
