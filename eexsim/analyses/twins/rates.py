"""Per-object efficiencies and R_x from twin injections.

A table of twins is a campaign's table with one more column, `twin_of`: the name of the real
supernova whose epochs, noise, redshift and dust the injection took. Twins that failed the cuts
belong in it too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.infer.excess_fraction import infer_rate
from eexsim.infer.labellings import Relabelled
from eexsim.infer.outcomes import Flags
from eexsim.infer.response import Response
from eexsim.infer.result import RateResult
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import Trials, class_shares, ratio
from eexsim.infer.twin_factors import count_twins, object_factors


def _require_twins(twins: pd.DataFrame) -> None:
    if "twin_of" not in twins:
        raise EexsimError("the twins' table has no twin_of column with the real supernovae's names")


def infer_rate_from_twins(
    twins: pd.DataFrame,
    detections: pd.DataFrame,
    settings: RateSettings | None = None,
    context: Mapping[str, str] | None = None,
    with_variants: bool = True,
    labellings: Sequence[Relabelled] = (),
) -> RateResult:
    """`infer_rate`, with each analysed supernova of `detections` judged against its own twins."""
    _require_twins(twins)
    return infer_rate(twins, detections, settings, context, with_variants, labellings)


def object_efficiencies(twins: pd.DataFrame, method: str = "best") -> pd.DataFrame:
    """One row per real supernova, its rates shrunk towards the others' as far as they are noise.

    Columns: `name`, `n_twins`, `selected_smooth` and `selected_excess` (P(analysed)),
    `false_positive_rate` and `efficiency` (P(flagged | analysed)).
    """
    _require_twins(twins)
    names = pd.Index(twins["twin_of"].unique().astype(str), dtype=object)
    trials, outcome = Trials.of(twins), Flags((method,))
    injected = count_twins(twins, trials.groups, names)
    response = Response.measure(trials, outcome)
    joint = response.central * object_factors(trials, injected, outcome, names)
    classes = class_shares(trials.groups) @ joint
    selected = np.where(class_shares(trials.groups).any(axis=1), classes.sum(axis=2), np.nan)
    rates = ratio(classes[..., 1], selected)
    return pd.DataFrame(
        {
            "name": names,
            "n_twins": injected.sum(axis=1),
            "selected_smooth": selected[:, 0].clip(0, 1),
            "selected_excess": selected[:, 1].clip(0, 1),
            "false_positive_rate": rates[:, 0],
            "efficiency": rates[:, 1],
        }
    )
