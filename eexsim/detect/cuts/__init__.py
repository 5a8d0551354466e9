"""The cuts that decide which supernovae are searched."""
