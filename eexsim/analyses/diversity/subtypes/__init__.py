"""Classifications, light-curve shapes, hosts and rates by subtype (Dimitriadis et al. 2025)."""
