"""What a search found, in words: the same in the terminal, a notebook and the report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from eexsim.analyses.search.statistics import is_judged
from eexsim.core.errors import first_few
from eexsim.detect.cuts.selection import MAX_REDSHIFT
from eexsim.detect.pipeline import SCAN_WINDOWS
from eexsim.detect.registry import METHOD_NAMES, MODEL_METHODS, RESIDUAL_METHODS
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.table import ANALYSED, is_analysed, is_flagged
from eexsim.detect.verdict import REASON_TEXT
from eexsim.marks import REJECTED

Row: TypeAlias = Mapping[str, Any] | pd.Series  # of the table of detections

STATUS_NAMES = {
    "unreadable": "unreadable",
    "no_redshift": "no redshift",
    "no_fit": "no SALT fit",
    "no_coverage": "poor coverage",
    "no_first_detection": "no first detection",
    "no_early_data": "no early data",
    ANALYSED: "analysed",
}
LABELS = {
    "applicable": "Applies to",
    "methods": "Flagged by",
    **{f"{days}d": f"{days} d window" for days in SCAN_WINDOWS},
    "red": "Red band",
    "n": "Supernovae",
    "n_best": "Candidates",
    "lower": "Share of candidates",
    "upper_dd": "With the DD flag",
    "upper_ci": "With the CI flag",
    "n_candidates": "Flagged",
    "n_others": "Others",
    "median_candidates": "Median of the flagged",
    "median_others": "Median of the others",
    "ks": "KS distance",
}
_STATUS_TEXT = {
    "unreadable": "Its photometry could not be read.",
    "no_redshift": f"It has no redshift above 0 and up to {MAX_REDSHIFT:g}: give --z or a "
    "catalogue.",
    "no_fit": "SALT could not be fitted: that takes four nights around maximum, two of them at "
    "5 sigma, in bands that the template spans. `eexsim fit` needs no such fit.",
    "no_coverage": "It has too few detections around maximum; "
    "--set detector.coverage.enabled=false lifts this cut.",
    "no_first_detection": "No rule finds a first detection before maximum.",
    "no_early_data": "The search band has too few nights just after the first detection.",
}
METHOD_COLUMNS = ["Method", "Verdict", "Evidence", "Threshold"]
_DECIDED = ("excess", "no_excess", "vetoed", "no_model_fits")


def sample_answer(detections: pd.DataFrame, kept: pd.DataFrame, settings: DetectorSettings) -> str:
    """How many were read, analysed and judged, and the candidates; then the same of those kept."""
    analysed = is_analysed(detections).sum()
    opening = f"Of {len(detections):,} supernovae read,"
    if not analysed:
        return f"{opening} none could be analysed, so nothing is known of their early excesses."
    opening += f" {analysed:,} could be analysed"
    if not _voters(settings):
        return f"{opening}, but no method that names candidates was run."
    judged = is_judged(detections, settings.min_methods).sum()
    if not judged:
        return f"{opening}, but none can be judged: too few methods apply to their early data."
    if judged < analysed:
        opening += (
            f", but {analysed - judged:,} of those cannot be judged: too few methods apply to "
            f"their early data. Of the other {judged:,},"
        )
    else:
        opening += ", and"
    text = f"{opening} {_candidates(detections, ' for an early excess')}."
    if rejected := len(detections) - len(kept):
        left = is_judged(kept, settings.min_methods).sum()
        text += f" Without the {rejected:,} that you rejected, {left:,} can be judged, and "
        text += f"{_candidates(kept)}."
    return (
        f"{text} Candidates are not a rate: the search misses many excesses and invents some. "
        "`eexsim census` measures the rate."
    )


def _candidates(detections: pd.DataFrame, what: str = "") -> str:
    names = detections["name"][is_flagged(detections, "best")]
    count = (
        f"{len(names):,} are candidates"
        if len(names) > 1
        else f"{len(names) or 'none'} is a candidate"
    )
    return count + what + f" ({first_few(names)})" * bool(len(names))


def supernova_answer(result: Row, settings: DetectorSettings) -> str:
    """`verdict` with the supernova's name, and where to go from here."""
    text = f"{result['name']} {verdict(result, settings)}"
    if "eexsim fit" in text or result["status"] in ("unreadable", "no_redshift"):
        return text
    return f"{text} `eexsim fit` measures its rise, and how high an excess the data allow."


def verdict(result: Row, settings: DetectorSettings) -> str:
    """What became of one supernova, as the words that follow its name."""
    if result["status"] != ANALYSED:
        return f"was not searched for an early excess. {explain_status(result)}"
    applied = [m for m in _voters(settings) if result[f"reason_{m}"] in _DECIDED]
    votes = [METHOD_NAMES[m] for m in applied if result[f"reason_{m}"] == "excess"]
    tried = f"{len(applied)} method{'s' * (len(applied) != 1)} that could be applied"
    seen = (
        f"{len(votes)} of the {tried} ({', '.join(votes)}) see{'s' * (len(votes) == 1)}"
        if votes
        else f"none of the {tried} sees"
    ) + " early nights well above a smooth rise"
    if not votes and is_vetoed(result, settings):
        seen = f"none of the {tried} flags it"
    needed = f"a candidate needs {settings.min_methods}"
    if len(votes) >= settings.min_methods:
        height = result["excess_peak_share"]
        size = f" The largest residual is {height:.1%} of the peak." if height > 0 else ""
        text = f"is a candidate for an early excess: {seen}.{size}"
    elif len(applied) < settings.min_methods:
        few = seen if votes else f"{len(applied) or 'none'} of the voting methods could be applied"
        text = f"cannot be judged: {few}, and {needed}.{_obstacles(result, settings)}"
    elif votes:
        text = f"is not a candidate for an early excess: {seen}, and {needed}."
    else:
        text = f"is not a candidate for an early excess: {seen}. That does not rule one out."
    if is_vetoed(result, settings):
        text += (
            f" SALT's flag was vetoed: its early nights lie {result['pull_salt']:.1f} sigma above "
            f"SALT, but SALT also misses a later night by {result['salt_veto_pull']:.1f} sigma, so "
            "the template may not fit this rise."
        )
    if result.get("reason_score") == "excess":
        text += f" Its score, {result['score']:.1f}, favours an excess."
    return text


def is_vetoed(result: Row, settings: DetectorSettings) -> bool:
    """Whether SALT would have flagged it, but for its veto."""
    return result.get("reason_salt") == "vetoed" and result["pull_salt"] >= settings.min_pull


def _obstacles(result: Row, settings: DetectorSettings) -> str:
    """Why voting methods do not apply, in a sentence for each reason."""
    stopped = defaultdict(list)
    for method in _voters(settings):
        if (reason := result[f"reason_{method}"]) not in _DECIDED:
            stopped[REASON_TEXT[reason].partition(": ")[2]].append(METHOD_NAMES[method])
    return "".join(
        f" {why[0].upper()}{why[1:]} ({', '.join(methods)})." for why, methods in stopped.items()
    )


def _voters(settings: DetectorSettings) -> list[str]:
    return [method for method in RESIDUAL_METHODS if method in settings.methods]


def explain_status(result: Row) -> str:
    """Why a row of the table was not analysed."""
    problem = result.get("problem") or ""
    if problem and result["status"] == "no_fit":
        return str(problem)
    return f"{_STATUS_TEXT[result['status']]} {problem}".strip()


def candidate_rule(settings: DetectorSettings) -> str:
    """What makes a candidate, and what a pull is."""
    return (
        f"A candidate is flagged by {settings.min_methods} or more of the methods "
        f"that look for data above a smooth model. Each needs {settings.min_nights} nights in its "
        f"window with a pull, (data - model) / error, of {settings.min_pull:g} or more."
    )


def _evidence_of(method: str, settings: DetectorSettings) -> tuple[str, str, str]:
    """The word for the number that decides a method's flag, its column, and what it must reach."""
    if method in RESIDUAL_METHODS:
        return "pull", f"pull_{method}", f"{settings.min_pull:g}"
    if method in MODEL_METHODS:
        return "probability", f"{method}_probability", f"{settings.grid_fit.probability:g}"
    return method, method, f"{settings.score.threshold:g}" if method == "score" else ""


def method_rows(result: Row, settings: DetectorSettings) -> dict[str, list[str]]:
    """What each method made of one analysed supernova, and why: its `METHOD_COLUMNS`."""
    rows = {}
    for method, name in METHOD_NAMES.items():
        if f"reason_{method}" in result:
            kind, key, threshold = _evidence_of(method, settings)
            evidence = "" if pd.isna(result.get(key)) else f"{kind} {result[key]:.2f}"
            reason = REASON_TEXT[result[f"reason_{method}"]]
            if method == "salt" and is_vetoed(result, settings):
                reason = reason.replace("not flagged", "vetoed")
            rows[method] = [name, reason, evidence, threshold]
    return rows


def describe_fit(result: Row) -> str:
    """The fitted values that show a wrong type, redshift or time of maximum at a glance."""
    phrases = {
        "t_fd": "first detection at MJD {:.2f}",
        "t0": "maximum at MJD {:.2f}",
        "x1": "stretch x1 = {:.2f}",
        "c": "colour c = {:.2f}",
        "abs_mag": "absolute peak B = {:.2f} mag",
    }
    parts = [text.format(result[key]) for key, text in phrases.items() if np.isfinite(result[key])]
    if np.isfinite(result["chi2"]):
        parts.append(f"chi-square {result['chi2']:.0f} for {result['ndof']:.0f} degrees of freedom")
    text = ", ".join(parts)
    return f"{text[:1].upper()}{text[1:]}."


def with_names(table: pd.DataFrame) -> pd.DataFrame:
    """One of the sample's tables, with words in place of the keys of cuts and methods."""
    names = METHOD_NAMES | {"best": "candidates"}

    def listed(keys: str) -> str:
        return ", ".join(names[key] for key in keys.split())

    spelt = {key: table[key].map(listed) for key in table.filter(regex="methods?$")}
    if "cut" in table:
        spelt["cut"] = table["cut"].map(
            STATUS_NAMES | {"input": "read", REJECTED: "rejected by you"}
        )
    return table.assign(**spelt)
