"""The estimators of Magee et al. (2022): the volumetric rate, and R_x from first detections.

`recovery` writes the share recovered by class of model, sky position and redshift (`classes.csv`,
`sky.csv`, `redshifts.csv`), the ages at first detection (`phases.csv`), and the share found within
1 and 3 d (`early.csv`).

`magee` writes each supernova's cut, age and weight to `sample.csv`. As in the paper, 81% of
supernovae have a reference image, and a spectrum is taken of 95% down to 18.5 mag and of 75% at 19.
We assume that none fainter than 20 gets one. The rate's error is counting noise only. `r_x`
compares fitted ages with the injections' fitted ages, and `r_x_paper` with their true ones.
`r_x_paper_free_total` does the latter without fixing the volumetric rate.
"""
