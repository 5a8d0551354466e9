"""A forecast's figures in words, and its answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.settings import FEWEST
from eexsim.analyses.forecast.yields import INFANT_DAYS, YOUNG_DAYS

Row = Mapping[Any, Any]

LABELS = {
    "supernovae": "supernovae",
    "detected": "detected",
    "young": f"detected within {YOUNG_DAYS:g} d",
    "infant_excesses": f"excesses detected within {INFANT_DAYS:g} d",
    "census_supernovae": "in the census",
    "census_excesses": "of those, with an excess",
    "secure_excesses": "secure excesses",
    "secure_by_chance": "of those, by chance",
    "beyond_chance": "secure excesses beyond chance",
    "false_alarms": "false alarms beside them",
    "census_r_x": "pulses above 5%, assumed",
    "census_width": "census width",
    "companion_upper95": "limit on companions at 2e12 cm",
    "companion_years": "years until that limit is R_x",
    "family_upper95": "limit on the family",
    "follow_ups": "followed up",
    "early_coverage": "with early coverage",
    "true_candidates": "true candidates",
    "false_candidates": "false candidates",
    "purity": "purity",
    "efficiency": "efficiency",
    "false_positive_rate": "false-positive rate",
    "r_x_width": "R_x width",
    "r_x_width_counting": "R_x width, counting only",
}
_SHARES = (
    *("census_r_x", "census_width", "purity", "efficiency", "false_positive_rate"),
    *("r_x_width", "r_x_width_counting", "companion_upper95", "family_upper95"),
)
PAID_IN = {"depth": "paid in depth", "area": "paid in area", "none": "time not held fixed"}
_UNITS = {"revisit": "nights", "area": "deg2", "exposure_time": "s"}


def _with_error(value: float, error: float, percent: bool) -> str:
    if np.isnan(value):
        return "-"
    scale, unit = (100, "%") if percent else (1, "")
    size = scale * (error if error > 0 else value / 10)
    digits = int(np.clip(-np.floor(np.log10(size / 3)), 0, 3)) if size > 0 else 0
    spread = f" +- {scale * error:,.{digits}f}" if error > 0 else ""
    return f"{scale * value:,.{digits}f}{spread}{unit}"


def as_text(row: Row, name: str) -> str:
    """One figure of `row`, with its error."""
    return _with_error(row[name], row.get(f"{name}_err", 0), name in _SHARES)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The figures of `table` as text with their errors, under their labels."""
    rows = table.to_dict("records")
    shown = {label: name for name, label in LABELS.items() if name in table}
    return pd.DataFrame({k: [as_text(row, name) for row in rows] for k, name in shown.items()})


def with_unit(key: str) -> str:
    """A swept setting as a heading."""
    return f"{key} ({_UNITS[key]})" if key in _UNITS else key


def precision(row: Row, years: float) -> str:
    """What a census of `years` of data would measure."""
    span = _span(years)
    if np.isnan(row["census_width"]):
        if row["census_supernovae"] * years >= FEWEST:
            return "cannot measure R_x"
        return f"has too few supernovae in {span} for a census"
    return f"measures R_x above 5% to +-{50 * row['census_width']:.1f} points in {span}"


def _finds(row: Row) -> str:
    if np.isnan(row["secure_excesses"]):
        return "has too few fitted injections to count its secure excesses"
    secure, false = as_text(row, "secure_excesses"), as_text(row, "false_alarms")
    return f"finds {secure} secure excesses a year, beside {false} false alarms"


def _at_best(name: str, row: Row, years: float) -> str:
    return f"{name} {_finds(row)}, and {precision(row, years)}."


def _gains(table: pd.DataFrame) -> Iterator[str]:
    """What a joined survey has over its first part, where both were followed equally far."""
    rows = {row["survey"]: row for row in table.dropna(subset="secure_excesses").to_dict("records")}
    for name, joined in rows.items():
        first, _, added = (
            name.rpartition("+") if name.rpartition("+")[0] in rows else name.partition("+")
        )
        if added and first in rows and rows[first]["z_max"] == joined["z_max"]:
            before, after = (as_text(row, "secure_excesses") for row in (rows[first], joined))
            yield f"Adding {added} to {first} takes it from {before} to {after} a year."


def _companions(table: pd.DataFrame, r_x: float, years: float) -> Iterator[str]:
    rows = table.dropna(subset="companion_upper95").sort_values("companion_upper95")
    limits = [
        f"{as_text(row, 'companion_upper95')} for {row['survey']}" for _, row in rows.iterrows()
    ]
    if limits:
        yield (
            f"If there are no main-sequence companions (2e12 cm), the limit on them in "
            f"{_span(years)} is {', '.join(limits)}."
        )
    never = rows.loc[rows["companion_years"].isna() & (rows["companion_upper95"] > r_x), "survey"]
    rows = rows.dropna(subset="companion_years")
    spans = [f"{row['companion_years']:.2g} yr for {row['survey']}" for _, row in rows.iterrows()]
    if spans:
        yield f"Ruling them out in {r_x:.0%} of supernovae takes {', '.join(spans)}."
    if r_x and len(never):
        yield f"No duration tried brings the limit down to {r_x:.0%} for {', '.join(never)}."


def _span(years: float) -> str:
    return "a year" if years == 1 else f"{years:g} years"


def _most_secure(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("secure_excesses", ascending=False, kind="stable")


def survey_answer(table: pd.DataFrame, r_x: float, years: float) -> str:
    """The survey with most secure excesses, then the others."""
    first, *others = _most_secure(table).to_dict("records")
    sentences = [f"If R_x is {r_x:.0%}, {_at_best(first['survey'], first, years)}"]
    counts = [
        f"{as_text(row, 'secure_excesses')} for {row['survey']}"
        for row in others
        if not np.isnan(row["secure_excesses"])
    ]
    if counts:
        sentences.append(f"The other surveys' secure excesses are {', '.join(counts)}.")
    return " ".join([*sentences, *_companions(table, r_x, years), *_gains(table)])


def sweep_answer(table: pd.DataFrame, key: str, r_x: float, years: float) -> str:
    """Each survey's point with most secure excesses, and how many others tie with it."""
    sentences = [f"R_x is taken to be {r_x:.0%}."]
    for survey, points in _most_secure(table).groupby("survey", sort=False):
        best, others = points.iloc[0], points.iloc[1:]
        point = f"With {key} = {best['value']} ({PAID_IN[best['trade']]}), {survey}"
        sentences.append(_at_best(point, best.to_dict(), years))
        if len(others) and not np.isnan(best["secure_excesses"]):
            sentences.append(f"No other point finds more{ties(best, others, 'secure_excesses')}.")
    return " ".join(sentences)


def count_ties(best: pd.Series, others: pd.DataFrame, name: str) -> int:
    """How many lie within two Monte Carlo errors of the best."""
    error = np.hypot(others[f"{name}_err"], best[f"{name}_err"])
    return int(((others[name] - best[name]).abs() <= 2 * error).sum())


def ties(best: pd.Series, others: pd.DataFrame, name: str) -> str:
    """A clause on those; empty if there are none."""
    tied = count_ties(best, others, name)
    return f", but {tied} of {len(others)} others tie within the errors" * bool(tied)
