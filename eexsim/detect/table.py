"""Questions to a table of detections, real or injected.

`detections.csv` has a row for every input, with these columns and then the catalogue's:

- `name`, `z`, `n_points`, and `status`: `analysed`, or the first cut that failed, of `unreadable`
  (see `problem`), `no_redshift`, `no_fit`, `no_coverage`, `no_first_detection` and `no_early_data`.
- `t0`, `t_fd`, `t_fd_rule`, `search_band`: maximum, and the first detection and its rule.
  `pseudo_rise_time` is the time between them.
- `flag_METHOD`, `pull_METHOD`: the verdict, and the second-highest residual in the window, in
  sigma.
- `reason_METHOD`: `excess`, `no_excess`, `vetoed` (SALT also misses the later data) or
  `no_model_fits`. If the flag is empty, it is `few_nights`, `few_points`, `band_not_covered`,
  `uncalibrated` or `fit_failed`.
- `score`, and `score_peak_share`, a rough height that only repeats the prior at a low score.
- `x0`, `x1`, `x2`, `c`, `*_err`, `cov_*`, `chi2`, `ndof`: the SALT fit. `peak_mag` and `abs_mag`
  are rest-frame B, corrected for `mwebv` but not for host dust.
- `n_early_nights`, `n_rise_nights`, `n_non_detections`, `peak_snr`, and `cadence`, the median gap
  on the rise in observer days.
- `n_5sigma`, `t_first_5sigma`, `t_last_non_detection`: the discovery, in any band.
- `pl_*`, `mpl_*`, `nd_*`, `dd_*`, `ci_*`: the parameters of each method's fit.
- `excess_peak_share`, `excess_abs_mag`: the largest residual in the window. `excess_duration` is
  the span of the early nights that lie 3 sigma above the model.
- `early_colour`, `early_colour_err`: search band minus `red_band`, on the first night with both.
- `flag_other_chip`: a night in excess is on a field or quadrant that the rest of the rise is not.
- `flag_METHOD_1d` to `_5d`, `flag_METHOD_red`, `pull_METHOD_red`: other windows, and the red band.
  Campaigns have these only with `detector.diagnostics`.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

ANALYSED = "analysed"


def is_analysed(table: pd.DataFrame) -> np.ndarray:
    """Which rows passed every cut."""
    return (table["status"] == ANALYSED).to_numpy(dtype=bool, na_value=False)


def is_flagged(table: pd.DataFrame, method: str) -> np.ndarray:
    """Which rows `method` flags. Where it cannot be applied, it flags nothing."""
    return table[f"flag_{method}"].to_numpy(dtype=bool, na_value=False)
