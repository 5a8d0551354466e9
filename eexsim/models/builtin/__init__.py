"""Physical models from eexsim's own code: they need no download and take any parameter value."""
