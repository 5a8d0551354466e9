"""Physical models from eexsim's own code: they need no download and take any parameter value.

Light diffuses through homologous ejecta with an exponential density and a grey opacity. The 56Ni
mass fraction falls outwards as 1 / (1 + exp(s (m - M_Ni))). A companion adds the shock of Kasen
(2010), with the dependence on angle of Brown et al. (2012). The constants in
model_grids/builtin.toml make a typical model resemble the mean SALT2 supernova, and none is fitted
to TURTLS.
"""
