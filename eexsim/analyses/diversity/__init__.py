"""How Type Ia supernovae differ: their subtypes, and the templates that describe them."""
