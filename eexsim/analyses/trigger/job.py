"""Score young supernovae night by night, as a trigger for spectroscopy."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eexsim.analyses.trigger import MAX_FIGURES, figures, wording
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError, first_few
from eexsim.detect.cuts.selection import MAX_REDSHIFT
from eexsim.detect.prepare import prepare, reddening
from eexsim.detect.score.by_night import score_by_night
from eexsim.detect.score.drift import DRIFTING_BANDS, LEAST_NIGHTS
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOT_SCORED = {
    "unreadable": "are unreadable; see the column `problem`",
    "no_redshift": "have no usable redshift; give --z or a catalogue",
    "not_detected": "have no night that reaches detector.score.trigger_snr",
    "band_not_covered": "have no band between 3000 and 8500 A in the rest frame",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Triggers(Result):
    """The result of `trigger`.

    Attributes:
        nights: One row per supernova and night; see `score_by_night`.
        latest: One row per input supernova, by falling `highest_score`: its `status`, its last
            scored night, and `t_alert`, the MJD of the first night that reached the threshold.
    """

    nights: pd.DataFrame
    latest: pd.DataFrame
    lightcurves: LightCurves
    config: Config
    max_figures: int

    def answer(self) -> str:
        return wording.alerts_in_words(self.latest, self.config.detector.score.trigger_threshold)

    def details(self) -> str:
        return wording.plain_scores(self.nights, self.latest)

    def __repr__(self) -> str:
        scored, alerts = self.latest[["highest_score", "t_alert"]].count()
        return f"{len(self.latest)} read, {scored} scored, {alerts} with an alert"

    def findings(self) -> dict[str, Any]:
        status = self.latest["status"].value_counts().to_dict()
        return {"status": status, "n_alerts": self.latest["t_alert"].count()}

    def outputs(self) -> Outputs:
        return {"nights.csv": self.nights, "latest.csv": self.latest}

    def page(self) -> Page:
        subtitle = "Each score uses only the exposures taken by that night"
        page, latest = Page("Night-by-night scores", subtitle, wording.LABELS), self.latest
        page.section("Supernovae")
        page.table(
            latest,
            "Each supernova's last scored night, its highest score and the MJD of its first alert.",
            dict.fromkeys(["age", "score", "highest_score"], ".1f") | {"score_peak_share": ".1%"},
        )
        page.section("Histories")
        known = pd.Series(np.isfinite(reddening(self.lightcurves)), self.lightcurves.meta["name"])
        corrected = set(known.index[known & self.config.detector.correct_milky_way])
        for name in latest["name"][latest["status"] == "scored"].head(self.max_figures):
            dust = "corrected" if name in corrected else "not corrected"
            caption = f"{name}: nightly means, {dust} for Milky Way dust, and the score."
            page.figure(partial(self.figure, name), f"trigger_{name}", caption, len(latest) == 1)
        return page

    def figure(self, name: str | None = None) -> Figure:
        """A supernova's early light curve over its nightly scores; by default the highest's."""
        name = self.latest["name"].iloc[0] if name is None else name
        nights, settings = self.nights[self.nights["name"] == name], self.config.detector
        if nights.empty:
            raise EexsimError(f"no supernova named {name!r} was scored")
        own = self.lightcurves.take(nights.index[:1])
        unit = "arbitrary units" if _uncalibrated(own) else "µJy"
        threshold = settings.score.trigger_threshold
        return figures.history_figure(prepare(own, settings), nights, threshold, unit)()


def trigger(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    max_figures: int = MAX_FIGURES,
) -> Triggers:
    """Score each night of real light curves from the data up to that night.

    Args:
        sources, out, catalog, z, config, overwrite, max_figures: As for `detect`.

    Returns:
        `Triggers`, with the scores of all `nights` and each supernova's `latest`.

    Example:
        api.trigger("ZTF18abxxssh.csv", z=0.064).nights[["mjd", "score", "alert"]]
    """
    config = load_config(config)
    job = Job("trigger", out, overwrite, config=config)
    lightcurves = job.read_sample(sources, catalog, z)
    nights = score_by_night(lightcurves, config.detector, config.cosmology)
    latest = _latest(lightcurves.meta, nights)
    counts = latest["status"].value_counts()
    warnings = [
        f"Not scored: {counts[status]} of {len(latest)} supernovae {text}."
        for status, text in _NOT_SCORED.items()
        if status in counts
    ]
    from_space = lightcurves.owner[np.isin(lightcurves.bands, DRIFTING_BANDS)[lightcurves.band]]
    missed = latest["name"].isin(lightcurves.meta["name"].iloc[np.unique(from_space)])
    missed &= latest["status"] == "not_detected"
    if missed.any():
        warnings.append(
            f"Some TESS or Kepler light curves were not scored. They need {LEAST_NIGHTS} days of "
            "baseline, and a rise well above its drift. Try `eexsim fit` "
            f"({first_few(latest['name'][missed])})."
        )
    if _uncalibrated(lightcurves):
        warnings.append(
            "Without an absolute flux scale the peak is unknown at first, and a precise first "
            "night can raise a false alert."
        )
    job.warn(*warnings)
    return job.finish(
        Triggers(
            nights=nights,
            latest=latest,
            lightcurves=lightcurves,
            config=config,
            max_figures=max_figures,
        )
    )


def _uncalibrated(lightcurves: LightCurves) -> bool:
    return "calibrated" in lightcurves.meta and bool(lightcurves.meta["calibrated"].eq(False).any())


def _latest(meta: pd.DataFrame, nights: pd.DataFrame) -> pd.DataFrame:
    table = meta[["name", "z"]].assign(
        status="",
        t_alert=nights["mjd"].where(nights["alert"]).groupby(level=0).min(),
        highest_score=nights["score"].groupby(level=0).max(),
    )
    table = table.join(nights.groupby(level=0).tail(1).drop(columns="name"))
    obstacles = [
        meta["problem"].fillna("").ne(""),
        ~table["z"].astype(float).between(0, MAX_REDSHIFT, inclusive="right"),
        table["mjd"].isna(),
        table["highest_score"].isna(),
    ]
    table["status"] = np.select([o.to_numpy(bool) for o in obstacles], list(_NOT_SCORED), "scored")
    table["problem"] = meta["problem"]
    return table.sort_values("highest_score", ascending=False, kind="stable", ignore_index=True)
