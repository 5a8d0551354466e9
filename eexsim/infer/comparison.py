"""One sample set against one campaign: the cuts, the weights and the likelihood."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.detect.registry import RESIDUAL_METHODS
from eexsim.detect.table import is_analysed
from eexsim.infer import matching
from eexsim.infer.completeness import bts_completeness
from eexsim.infer.outcomes import Flags, Outcome, Score, coarsened, methods_in, tally
from eexsim.infer.posterior import CountLikelihood
from eexsim.infer.response import Response
from eexsim.infer.settings import RateSettings
from eexsim.infer.subgroups import is_learned
from eexsim.infer.trials import Trials, numbers, prior_weights


class TooLittleData(EexsimError):
    """Nothing of the sample, or of one class of injections, is left to analyse."""


@dataclass(frozen=True)
class Counts:
    """A sample known only as `flagged` out of `analysed` supernovae."""

    flagged: int
    analysed: int

    def __post_init__(self) -> None:
        if not (0 <= self.flagged <= self.analysed and 1 <= self.analysed <= 10**9):
            raise EexsimError(
                f"counts {self.flagged}/{self.analysed}: expected K flagged out of N analysed "
                "supernovae, with K at most N and N from 1 to a billion"
            )

    @classmethod
    def parse(cls, text: str) -> Counts:
        """From `K/N`."""
        if not (found := re.fullmatch(r"\s*(\d{1,18})\s*/\s*(\d{1,18})\s*", text)):
            raise EexsimError(f"counts {text!r}: expected two whole numbers K/N, as in 13/645")
        return cls(int(found[1]), int(found[2]))


def inside_redshifts(table: pd.DataFrame, settings: RateSettings) -> np.ndarray:
    """Which rows are not known to lie outside the settings' range."""
    z = numbers(table, "z")
    return ~((z < (settings.z_min or -np.inf)) | (z > (settings.z_max or np.inf)))


def select_sample(
    detections: pd.DataFrame, settings: RateSettings
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The supernovae that enter the likelihood, and how many were left out for each reason."""
    if "status" not in detections:
        raise EexsimError("the detections have no status column; use those of `eexsim detect`")
    cuts = {
        "not analysed": is_analysed(detections),
        "outside the redshift range": inside_redshifts(detections, settings),
    }
    if settings.subtypes:
        known = set(detections["subtype"].dropna()) if "subtype" in detections else set()
        if unknown := [name for name in settings.subtypes if name not in known]:
            have = ", ".join(sorted(map(str, known))) or "none: give `detect` a catalogue with them"
            raise TooLittleData(f"no supernova has the subtype {unknown[0]!r}; there are {have}")
        cuts["of other subtypes"] = detections["subtype"].isin(settings.subtypes).to_numpy()
    keep, left_out = np.ones(len(detections), dtype=bool), {}
    for why, passes in cuts.items():
        left_out[why] = int((keep & ~passes).sum())
        keep &= passes
    if not keep.any():
        reasons = ", ".join(f"{n} {why}" for why, n in left_out.items() if n) or "it is empty"
        raise TooLittleData(f"no supernova is left in the sample ({reasons})")
    if "flag_best" in detections and (blank := detections["flag_best"][keep].isna().sum()):
        raise EexsimError(f"flag_best is empty for {blank} analysed supernovae; give True or False")
    return detections[keep], left_out


def require_both_classes(trials: Trials) -> None:
    """R_x needs analysed injections with and without an excess."""
    analysed = np.bincount(trials.has_excess[trials.group], trials.weight, 2)
    for weight, which in zip(analysed, ("without", "with"), strict=True):
        if not weight:
            raise TooLittleData(
                f"the campaign has no analysed injection {which} an excess in this redshift range. "
                "Run a larger one, with population.excess_fraction between 0 and 1."
            )


def choose_outcome(statistic: str, trials: Trials, sample: pd.DataFrame | None = None) -> Outcome:
    """The outcome that `statistic` names, if the campaign and the sample both have it."""
    methods = methods_in(trials.table)
    _require_statistic(statistic, "campaign", methods, trials.table)
    if sample is not None:
        methods = shared_methods(trials, sample)
        _require_statistic(statistic, "sample", methods, sample)
    if statistic == "score":
        return Score.spanning(trials)
    if statistic == "pattern":
        return Flags(tuple(m for m in methods if m in RESIDUAL_METHODS))
    return Flags((statistic.removeprefix("flag_"),))


def _has_scores(table: pd.DataFrame) -> bool:
    return bool(np.isfinite(numbers(table, "score")).any())


def _require_statistic(statistic: str, owner: str, methods: list[str], table: pd.DataFrame) -> None:
    known = [method if method != "score" else "flag_score" for method in methods]
    known += ["pattern"] * bool(set(methods) & set(RESIDUAL_METHODS))
    known += ["score"] * _has_scores(table)
    if statistic not in (*known, *(f"flag_{method}" for method in methods)):
        have = ", ".join(known) or "none"
        raise EexsimError(f"the {owner} has no statistic {statistic!r}; it has: {have}")


def shared_methods(trials: Trials, sample: pd.DataFrame) -> list[str]:
    """The methods that gave a verdict in both the campaign and the sample."""
    return [method for method in methods_in(trials.table) if method in methods_in(sample)]


def shared_statistics(trials: Trials, sample: pd.DataFrame) -> list[str]:
    """Those of `best`, `pattern` and `score` that both have, and then the single flags."""
    methods = shared_methods(trials, sample)
    usable = {
        "best": "best" in methods,
        "pattern": len(set(methods) & set(RESIDUAL_METHODS)) > 1,
        "score": _has_scores(trials.table) and _has_scores(sample),
    }
    return [*filter(usable.get, usable), *(f"flag_{m}" for m in methods if m != "best")]


@dataclass(frozen=True)
class Comparison:
    """A sample and the weighted injections that stand for it."""

    settings: RateSettings
    trials: Trials
    sample: pd.DataFrame | Counts
    left_out: dict[str, int]
    mismatch: np.ndarray | None  # what `matching.match` left, if it ran

    @classmethod
    def prepare(
        cls, campaign: pd.DataFrame, sample: pd.DataFrame | Counts, settings: RateSettings
    ) -> Comparison:
        """Apply the cuts, the completeness and the matching that `settings` ask for."""
        left_out: dict[str, int] = {}
        if not isinstance(sample, Counts):
            sample, left_out = select_sample(sample, settings)
        if "twin_of" in campaign and not isinstance(sample, Counts):
            campaign = _twins_of(sample, campaign)
        elif not (keep := inside_redshifts(campaign, settings)).all():
            campaign = campaign[keep]
        trials = Trials.of(campaign)
        if settings.completeness == "bts":
            if "peak_mag" not in campaign:
                raise EexsimError("completeness needs the campaign's peak_mag column")
            trials = trials.thinned(bts_completeness(numbers(trials.table, "peak_mag")))
        require_both_classes(trials)
        mismatch = None
        if (target := _match_target(trials, sample, settings)) is not None:
            trials, mismatch = matching.match(trials, target)
        return cls(settings, trials, sample, left_out, mismatch)

    @property
    def of_twins(self) -> bool:
        """Whether the injections have the sample's own epochs."""
        return "twin_of" in self.trials.table

    @property
    def learned(self) -> bool:
        """Whether their smooth rises are those that a sample has taught."""
        return is_learned(self.trials.groups)

    @property
    def size(self) -> int:
        """N, the analysed supernovae."""
        return self.sample.analysed if isinstance(self.sample, Counts) else len(self.sample)

    @property
    def match(self) -> str:
        """The value of the setting `match` that repeats what was done here."""
        return "never" if self.mismatch is None else "always"

    def outcome(self) -> Outcome:
        """The settings' statistic."""
        statistic = self.settings.statistic
        if not isinstance(self.sample, Counts):
            outcome = choose_outcome(statistic, self.trials, self.sample)
            return coarsened(outcome) if self.learned else outcome
        if statistic in ("pattern", "score") or self.settings.subtypes:
            what = "subtypes need" if self.settings.subtypes else f"the {statistic} statistic needs"
            raise EexsimError(f"{what} the detections themselves, not just counts")
        return choose_outcome(statistic, self.trials)

    def likelihood(self, outcome: Outcome) -> CountLikelihood:
        """The sample's counts of `outcome`, beside the campaign's response."""
        response, sample = Response.measure(self.trials, outcome, self.settings.seed), self.sample
        if isinstance(sample, Counts):
            counts = [sample.analysed - sample.flagged, sample.flagged]
            return CountLikelihood(response, np.array(counts, dtype=float))
        one_row = np.zeros(self.size, int)
        return CountLikelihood(response, tally(outcome, sample, one_row, 1, np.ones(self.size))[0])


def _twins_of(sample: pd.DataFrame, twins: pd.DataFrame) -> pd.DataFrame:
    """The sample's twins as one campaign, in which every real supernova counts about equally."""
    owner = _unique_names(sample).get_indexer(twins["twin_of"])
    twins, owner = twins[owner >= 0], owner[owner >= 0]
    if not len(twins):
        raise TooLittleData("no analysed supernova of the sample has twins of its name")
    passed = np.bincount(owner, is_analysed(twins))[owner]
    return twins.assign(weight=prior_weights(twins) / (passed + 1))


def _unique_names(sample: pd.DataFrame) -> pd.Index:
    names = pd.Index(sample["name"].astype(str) if "name" in sample else [])
    if len(names) != len(sample) or not names.is_unique:
        raise EexsimError("twins need a name column in the detections, with no name repeated")
    return names


def _match_target(
    trials: Trials, sample: pd.DataFrame | Counts, settings: RateSettings
) -> np.ndarray | None:
    """The sample's M, x1 and c, if the injections are to be weighted to them."""
    alike = "twin_of" in trials.table and is_learned(trials.groups)  # they have the real peaks
    if settings.match == "never" or (alike and settings.match == "auto"):
        return None
    values = np.empty((0, 3)) if isinstance(sample, Counts) else matching.usable_values(sample)
    columns = all(column in trials.table for column in matching.MATCHED_COLUMNS)
    if len(values) < matching.FEWEST_TO_MATCH or not columns:
        if settings.match == "always":
            raise TooLittleData(
                f"matching needs abs_mag, x1 and c for the injections and for at least "
                f"{matching.FEWEST_TO_MATCH} supernovae; set match to auto or never"
            )
        return None
    if settings.match == "always" or len(values) < matching.FEWEST_TO_TEST:
        return values
    return None if matching.is_blend_of_grids(trials, values) else values
