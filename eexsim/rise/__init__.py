"""The smooth rise, the excess and the noise model that `census` and `fit` share."""
