"""Physical models of an excess, fitted on top of the smooth rise and compared."""
