"""Error floors, a second SALT component and standardisation (Kenworthy et al. 2025)."""
