"""How many injected supernovae a night-by-night threshold on the score picks out, and how soon."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.models.excess import EARLY_DAYS

FALSE_ALARM_RATES = (0.005, 0.01, 0.02, 0.05)
_NIGHT = 0.5  # days: a night counts towards the nearest whole day


def alert_rates(
    nights: pd.DataFrame, truth: pd.DataFrame, threshold: float, days: float
) -> pd.DataFrame:
    """The shares that have raised an alert by each whole day since their first detection.

    `nights` comes from `score_by_night`, and its index points into `truth`. The samples are `all`
    detected supernovae, and the `young` ones, detected within 5 rest-frame days of explosion.
    Each `*_err` is a binomial standard error.
    """
    nights = _with_truth(nights, truth)
    alerts = nights[nights["counts"] & (nights["score"] >= threshold)]
    age = alerts.groupby(level=0)["age"].min()
    rows = [
        {"sample": name, "days": day, **_shares(sample, age.reindex(sample.index) < day + _NIGHT)}
        for name, sample in _samples(nights, truth).items()
        for day in range(int(days) + 1)
    ]
    return pd.DataFrame(rows)


def thresholds(nights: pd.DataFrame, truth: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """For `threshold`, and for those that give `FALSE_ALARM_RATES`: the shares that ever alert.

    `in_time` is the share of all detected excesses that alert within 5 d of explosion.
    """
    nights, rows = _with_truth(nights, truth), []
    sample = _samples(nights, truth)["all"]
    counted = nights[nights["counts"]]
    highest, in_time = (
        part.groupby(level=0)["score"].max().reindex(sample.index).fillna(-np.inf)
        for part in (counted, counted[counted["phase"] <= EARLY_DAYS])
    )
    smooth, levels = ~sample["has_excess"], [threshold]
    for rate in FALSE_ALARM_RATES:
        if smooth.sum() * rate >= 1:
            weights = sample["weight"][smooth]
            level = np.quantile(highest[smooth], 1 - rate, weights=weights, method="inverted_cdf")
            levels.append(float(level))
    for level in levels:
        shares, early = _shares(sample, highest >= level), _shares(sample, in_time >= level)
        rows.append({"threshold": level, **shares, "in_time": early["efficiency"]})
    return pd.DataFrame(rows)


def _with_truth(nights: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """An alert before the explosion is a false alarm, and never the recovery of an excess."""
    own = truth.loc[nights.index]
    phase = (nights["mjd"].to_numpy() - own["t_exp"].to_numpy()) / (1 + own["z"].to_numpy())
    return nights.assign(phase=phase, counts=(phase >= 0) | ~own["has_excess"].to_numpy(bool))


def _samples(nights: pd.DataFrame, truth: pd.DataFrame) -> dict[str, pd.DataFrame]:
    young = nights[nights["phase"].between(0, EARLY_DAYS)]
    truth = truth.astype({"has_excess": bool})
    return {"all": truth.loc[nights.index.unique()], "young": truth.loc[young.index.unique()]}


def _shares(sample: pd.DataFrame, alerted: pd.Series) -> dict[str, float]:
    shares: dict[str, float] = {}
    for name, count, members in [
        ("efficiency", "n_excess", sample["has_excess"]),
        ("false_alarms", "n_smooth", ~sample["has_excess"]),
    ]:
        weight = sample["weight"][members].to_numpy()
        share = np.average(alerted[members], weights=weight) if weight.sum() else np.nan
        error = np.sqrt(share * (1 - share) * np.sum(weight**2)) / weight.sum()
        shares |= {count: len(weight), name: float(share), f"{name}_err": float(error)}
    return shares
