"""Configuration, running and storage of injection campaigns."""
