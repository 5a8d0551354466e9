"""Error floors, a second SALT component and standardisation (Kenworthy et al. 2025).

A template is `salt2-t23`, `salt3`, `sncosmo:NAME[:VERSION]` or a folder in SALTShaker's layout. For
SALT3+ that holds `salt3_template_{0,1,2}.dat`, `salt3_lc_variance_{0,1,2}.dat`,
`salt3_lc_covariance_{01,02,12}.dat`, `salt3_color_correction.dat` and `salt3_color_dispersion.dat`.
Each band's flux is clipped at zero, where the paper clips the spectrum.

`floors` and `learn` use normal supernovae with |x1| < 3 and -0.3 < c < 0.8. `standardise` gives the
`paper`'s estimator, whose beta is biased low by noise in c, and a `deconvolved` one that trusts the
quoted errors. It moves redshifts to the CMB frame, and fits one scatter for all surveys. Its
`excess.csv` compares the Hubble residuals of flagged and unflagged supernovae.
"""

CONFIG_NAME, MODEL_NAME = "config.toml", "salt3plus"  # in a result's folder
DEFAULT_BASE = "salt3"
X1_PRIOR = 1.0  # the width with which the paper fits SALT3+
