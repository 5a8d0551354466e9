"""Scores and alerts in words."""

from __future__ import annotations

import pandas as pd

from eexsim.core.errors import first_few
from eexsim.models.excess import EARLY_DAYS
from eexsim.report.labels import in_words

SHARES = ("efficiency", "efficiency_err", "false_alarms", "false_alarms_err", "in_time")
_ROWS_SHOWN = 20
LABELS = {
    "t_alert": "First alert (MJD)",
    "t_first": "First detection (MJD)",
    "age": "Days since detection",
    "score_peak_share": "Height",
    "days": "Days since detection",
    "n_excess": "With an excess",
    "n_smooth": "Without",
    "in_time": f"Within {EARLY_DAYS:g} d",
}


def alerts_in_words(latest: pd.DataFrame, threshold: float) -> str:
    """Which supernovae raise an alert."""
    scored, alerted = latest["highest_score"].count(), latest["name"][latest["t_alert"].notna()]
    if not scored:
        return "No supernova could be scored."
    if len(latest) > 1:
        names = f" ({first_few(alerted, 5)})" * bool(len(alerted))
        return (
            f"{scored} of {len(latest)} supernovae are scored, {len(alerted)} with an alert{names}."
        )
    own = latest.iloc[0]
    alert = f"an alert on MJD {own['t_alert']:.2f}" if len(alerted) else "no alert"
    return (
        f"{own['name']} raises {alert}. Its highest score is {own['highest_score']:.1f}, against a "
        f"threshold of {threshold:g}."
    )


def plain_scores(nights: pd.DataFrame, latest: pd.DataFrame) -> str:
    """For a terminal: one supernova's nights, or the last night of the highest scores."""
    one = len(latest) == 1 and len(nights)
    table = nights if one else latest.drop(columns="problem").head(_ROWS_SHOWN)
    table = table.drop(columns=["t_first", "score_peak_share"]).round(3)
    return in_words(table, LABELS).to_string(index=False)


def plain_shares(table: pd.DataFrame) -> str:
    """A table of shares for a terminal."""
    formats = dict.fromkeys(SHARES, "{:.1%}".format) | {"threshold": "{:.2f}".format}
    shown = table.filter(regex="^(?!.*_err$)")
    return shown.to_string(index=False, formatters=formats, header=list(in_words(shown, LABELS)))
