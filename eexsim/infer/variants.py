"""R_x under other assumptions, and of parts of the sample."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eexsim.detect.registry import METHOD_NAMES, MODEL_METHODS
from eexsim.infer import checks
from eexsim.infer.comparison import Comparison, Counts, TooLittleData, shared_statistics
from eexsim.infer.fitting import fit_and_check
from eexsim.infer.labellings import RelabelledCampaign
from eexsim.infer.outcomes import Outcome
from eexsim.infer.posterior import CountLikelihood, Posterior
from eexsim.infer.subgroups import whole_families
from eexsim.infer.trials import numbers
from eexsim.infer.wide import Alternatives, WideInterval

BY_STATISTIC = "by statistic"
BY_LABELLING = "by the labelling of the models"
SMOOTH_ALONE = "if all smooth supernovae are of one family"
EXCESS_ALONE = "if all excesses are of one family"
ASSUMPTIONS = "under other assumptions"

_STATISTIC_NAMES = {
    "best": "best candidates",
    "pattern": "pattern of flags",
    "score": "score",
    **{f"flag_{method}": f"{title} flag" for method, title in METHOD_NAMES.items()},
}
_EFFORT = 0.3
_MOST_SUBTYPES = 8
_FEWEST_PER_SUBTYPE = 5
_FEWEST_PER_REDSHIFT_BIN = 50


def variant(
    kind: str,
    label: str,
    comparison: Comparison,
    likelihood: CountLikelihood,
    only: np.ndarray | None = None,
) -> dict[str, Any]:
    """One row of the table of variants."""
    posterior = likelihood.fit(comparison.settings, only, _EFFORT)
    return _row(kind, label, comparison, likelihood, posterior)


def _row(
    kind: str, label: str, comparison: Comparison, likelihood: CountLikelihood, posterior: Posterior
) -> dict[str, Any]:
    settings = comparison.settings
    p_value = checks.goodness_of_fit(likelihood, posterior, settings.seed)
    row = {"kind": kind, "label": label, "n_analysed": comparison.size, **posterior.summary}
    return row | {"fit_p_value": p_value, "caveat": checks.caveat(posterior, p_value, settings)}


def _with_wide(
    kind: str, label: str, comparison: Comparison, alternatives: Alternatives
) -> dict[str, Any]:
    outcome, likelihood, posterior, _ = fit_and_check(comparison, _EFFORT)
    wide = alternatives.interval(outcome, posterior)
    return _row(kind, label, comparison, likelihood, posterior) | _ends(wide)


def _ends(wide: WideInterval) -> dict[str, float]:
    return {"wide_lo95": wide.lo95, "wide_hi95": wide.hi95}


def _with_caveat(row: dict[str, Any], caveat: str) -> dict[str, Any]:
    return row | {"caveat": ", ".join(filter(None, [row["caveat"], caveat]))}


def main_row(
    comparison: Comparison, likelihood: CountLikelihood, posterior: Posterior, wide: WideInterval
) -> dict[str, Any]:
    """The main result as a row, which `by_statistic` and `by_labelling` repeat unchanged."""
    return _row("", "", comparison, likelihood, posterior) | _ends(wide)


def by_statistic(
    comparison: Comparison, alternatives: Alternatives, main: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """R_x by every statistic that both the sample and the campaign have, if they have several."""
    sample, settings = comparison.sample, comparison.settings
    names = [] if isinstance(sample, Counts) else shared_statistics(comparison.trials, sample)
    for name in names if len(names) > 1 else []:
        label = _STATISTIC_NAMES.get(name, f"{name.removeprefix('flag_')} flag")
        row = main | {"kind": BY_STATISTIC, "label": label}
        if canonical_statistic(settings.statistic) != name:
            other = replace(comparison, settings=settings.replace({"statistic": name}))
            row = _with_wide(BY_STATISTIC, label, other, alternatives)
        is_model_flag = name.removeprefix("flag_") in MODEL_METHODS
        yield _with_caveat(row | {"statistic": name}, "no evidence of an excess" * is_model_flag)


def canonical_statistic(statistic: str) -> str:
    """As `shared_statistics` spells it: `salt` is `flag_salt`, and `flag_best` is `best`."""
    method = statistic.removeprefix("flag_")
    return method if statistic in ("pattern", "score") or method == "best" else f"flag_{method}"


def by_labelling(
    labellings: Iterable[RelabelledCampaign], comparison: Comparison, main: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """R_x under each rule for which models have an excess. Each is another quantity."""
    settings = comparison.settings.replace({"match": comparison.match})
    for name, table, lacks_models in labellings:
        if table is None:
            yield main | {"kind": BY_LABELLING, "label": name}
            continue
        with contextlib.suppress(TooLittleData):
            other = Comparison.prepare(table, comparison.sample, settings)
            row = _with_wide(BY_LABELLING, name, other, Alternatives.to(other, table))
            yield _with_caveat(row, "some models not injected" * lacks_models)


def each_family_alone(
    comparison: Comparison, likelihood: CountLikelihood
) -> Iterator[dict[str, Any]]:
    """R_x with one family standing for its whole class, and the other class as it was."""
    families, has_excess = whole_families(comparison.trials.groups), comparison.trials.has_excess
    for family, excess in dict.fromkeys(zip(families.tolist(), has_excess, strict=True)):
        if not (only := (has_excess != excess) | (families == family)).all():
            kind = EXCESS_ALONE if excess else SMOOTH_ALONE
            yield variant(kind, family, comparison, likelihood, only)


def _changes(comparison: Comparison) -> Iterator[tuple[str, str, dict[str, Any]]]:
    settings, sample = comparison.settings, comparison.sample
    if settings.prior != "jeffreys":
        yield ASSUMPTIONS, "Jeffreys prior", {"prior": "jeffreys"}
    if settings.mix != "fixed" and len(comparison.trials.groups) > 2:
        yield ASSUMPTIONS, "fixed family mix", {"mix": "fixed"}
    if isinstance(sample, Counts):
        return
    if comparison.mismatch is not None:
        yield ASSUMPTIONS, "not matched in M, x1, c", {"match": "never"}
    elif not comparison.learned:
        yield ASSUMPTIONS, "matched in M, x1, c", {"match": "always"}
    subtypes = sample["subtype"].value_counts() if "subtype" in sample else pd.Series([])
    if (subtypes > 0).sum() > 1:
        for name in subtypes[subtypes >= _FEWEST_PER_SUBTYPE].index[:_MOST_SUBTYPES]:
            yield "by subtype", str(name), {"subtypes": (str(name),)}
    z = numbers(sample, "z")
    bins = min(3, np.isfinite(z).sum() // _FEWEST_PER_REDSHIFT_BIN)
    if bins > 1:
        inner = np.unique(np.nanquantile(z, np.arange(1, bins) / bins).round(3))
        inner = inner[(inner > max(np.nanmin(z), 0)) & (inner < np.nanmax(z))]
        for low, high in itertools.pairwise([settings.z_min, *inner.tolist(), settings.z_max]):
            label = f"{low or 0:g} to {high or np.nanmax(z):.3g}"
            above = None if low is None else np.nextafter(low, np.inf)
            yield "by redshift", label, {"z_min": above, "z_max": high}


def other_analyses(
    campaign: pd.DataFrame, comparison: Comparison, outcome: Outcome
) -> Iterator[dict[str, Any]]:
    """R_x with one setting changed, by subtype and by redshift. Each part is matched afresh."""
    for kind, label, changes in _changes(comparison):
        other = replace(comparison, settings=comparison.settings.replace(changes))
        with contextlib.suppress(TooLittleData):
            if not changes.keys() <= {"prior", "mix"}:
                other = Comparison.prepare(campaign, other.sample, other.settings)
            yield variant(kind, label, other, other.likelihood(outcome))
