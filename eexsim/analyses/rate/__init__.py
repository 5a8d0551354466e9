"""`eexsim rate`: R_x from a campaign and a sample.

`rate` and `twins` write `posterior.csv` (draws of R_x), `variants.csv` and `detector_rates.csv`.
Their summary.json holds these keys:

- `r_x_wide`: the interval to quote. `wide_choices` has R_x with each of its choices held fixed.
- `r_x`: the narrow result. `definition`, `grids` and `family_weights` say what it means.
- `efficiency`, `false_positive_rate`: those of the method in `flag`. `_68` gives their intervals.
- `n_analysed`, `n_flagged`, `left_out`: the sample, and why each other row was not used.
- `variants`: R_x by statistic, labelling, family, prior, subtype, redshift and height.
- `groups`, `probabilities`: each family's injections, and its chances of selection and of a flag.
- `method_checks`, `resemblance`, `fit_p_value`: the checks behind the warnings.
- `efficiency_maps`: the efficiency for `parametric` pulses, by height, duration and colour.

`detector_rates.csv` has a row for each method and family. `split` is `all`, or a bin of `redshift`
or `cadence` from `min` to `max`. `selected` is the share that passes the cuts. `flagged` is the
efficiency if `has_excess`, and otherwise the false-positive rate.
"""
