"""The one detection path, for real and injected light curves alike.

Exposures get an error floor, and are averaged by band and night. Upper limits count as zero flux
before the first detection, and are left out after it. Milky Way dust follows Fitzpatrick (1999)
with R_V = 3.1, and E(B-V) is the catalogue's or 0.86 times the SFD map's.

`pl` is fitted until half of the peak, and `mpl` and `nd` until maximum. `dd` and `ci` accept a
model if 68% of the rise lies within 3 sigma of it and its chi-square is within 16.25 of the best.
With n_x and n_0 the accepted shares of the models with and without an excess, they flag if n_x /
(n_x + n_0) exceeds 0.9.

eexsim departs from Müller-Bravo et al. (2026) in these ways:

- It fits SALT2-T23, where the paper takes DR2's fits of SALT2-T21.
- It finds the power laws' posterior medians by quadrature. `detector.posterior.estimator` selects
  emcee.
- It redshifts the explosion models, unless `detector.grid_fit.k_corrections` is off.
- It has the 259 public 56Ni models of the paper's 300, and labels the shells by a rule.
- It applies the 68% test to the whole rise. `detector.grid_fit.agreement_range` selects the paper's
  other range.
- It gives no verdict from a fit with fewer 3-sigma nights than parameters.
"""
