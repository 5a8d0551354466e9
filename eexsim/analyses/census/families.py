"""The share of each family of models, and whether a family has been detected.

It is detected if its log likelihood ratio over none is at least 10 in both forms of smooth rise, at
least 40% of what the best mixture of any excesses reaches, and twice that of any smooth mock.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.census.measure import LEAST_GAIN, Measurement
from eexsim.core.errors import EexsimError, Routine
from eexsim.models.families.generic import GENERIC, coarse_family
from eexsim.models.families.physical import physical_families
from eexsim.models.family import Family
from eexsim.models.load import best_grid, load_grid
from eexsim.rise.noise_free import folder_family
from eexsim.rise.pooling.learning import learn_population
from eexsim.rise.pooling.pool import LOWEST, Pool, Question, questions
from eexsim.rise.pooling.share import before_absorption, family_interval, gain, tailed_part
from eexsim.rise.population import default_population
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.selection import select
from eexsim.rise.shapes import POWER_LAW
from eexsim.rise.smooth_mocks import CLOSED_FORM, MAKERS, smooth_mock
from eexsim.simulate.custom_source import custom_folders
from eexsim.simulate.settings import PopulationSettings

SHARE_COLUMNS = ["share_median", "share_lo95", "share_hi95", "share_upper95"]
MOCK_MARGIN = 2.0  # a detected family's log likelihood ratio, over any smooth mock's
LEAST_EXPLAINED = 0.4  # and over that of the best mixture of generic excesses
_MOCK_SIZE = 250  # supernovae; a larger sample's false gain is scaled up from these
_MOSTLY = 0.5


class Models(NamedTuple):
    """The families that a census measures, with what its record says of them."""

    families: list[Family]
    grid: str
    checksums: dict[str, Any]
    warnings: list[str]


def choose_families(grid: str, population: PopulationSettings) -> Models:
    """Companions, circumstellar matter, a grid's shells and clumps, and the user's own."""
    chosen, folders = best_grid() if grid == "auto" else grid, custom_folders(population)
    families = physical_families(chosen)
    warnings = [text for folder in folders for text in folder.warnings]
    if chosen == "builtin":
        cure = "Run `eexsim data fetch turtls`" if grid == "auto" else "Set grid = 'turtls'"
        text = (
            "The helium shells and clumps are eexsim's approximate built-in models, and their "
            f"names end in _builtin. {cure} to use TURTLS's radiative-transfer models."
        )
        warnings.append(text if grid == "auto" else Routine(text))
    taken = {GENERIC, "double_detonation", "clump", *(family.name for family in families)}
    for folder in folders:
        if folder.name in taken:
            raise EexsimError(f"a built-in family is called {folder.name} too. Rename the folder.")
        families.append(family := folder_family(folder))
        if (faint := family.points["weight"] @ (family.points["height"] < LOWEST)) >= _MOSTLY:
            warnings.append(
                f"{faint:.0%} of the models of {folder.name} have no excess above 2% of the peak. "
                "The data cannot exclude those, so the limit on the whole family is weak. See "
                "tables/by_parameter.csv for the limits on its parts."
            )
    checksums = {
        "grid": load_grid(chosen).checksum,
        "families": {f.name: f.checksum for f in folders},
    }
    return Models(families, chosen, checksums, warnings)


def family_shares(
    forms: Sequence[Measurement],
    prepared: Sequence[PreparedSupernova],
    families: Sequence[Family],
    limit_sigma: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each family, and for each value of its parameters.

    A share that is not detected has a lower limit of 0: what speaks for it may be the smooth rise's
    foot, or an excess of another kind.
    """
    rows = {}
    for family in families:
        for question, among in questions(family):
            curves, points = [own.curves[question] for own in forms], family.points[among]
            strict = [own.strict_curves.get(question, own.curves[question]) for own in forms]
            best = [own.best_log_posterior for own in forms]
            shortfall = np.min(best - np.max(strict, axis=1))
            share = family_interval(curves + strict)
            limits = before_absorption(np.array(share[2:]), tailed_part(points))
            rows[question] = *question, *share[:2], *limits, min(map(gain, strict)), shortfall
    columns = [*Question._fields, *SHARE_COLUMNS, "log_likelihood_ratio", "shortfall"]
    table = pd.DataFrame(rows.values(), columns=columns, dtype=object).infer_objects()
    table = table.astype({"log_likelihood_ratio": float, "shortfall": float})
    gains = table["log_likelihood_ratio"]
    hopeful = (gains >= LEAST_GAIN) & (gains >= LEAST_EXPLAINED * (gains + table["shortfall"]))
    asked = {
        question: own for question, own, kept in zip(rows, gains, hopeful, strict=True) if kept
    }
    false = smooth_gains(asked, prepared, families, limit_sigma, rng)
    table["smooth_mocks_ratio"] = [false.get(question, np.nan) for question in rows]
    table.insert(
        len(Question._fields) + len(SHARE_COLUMNS),
        "detected",
        hopeful & (gains > MOCK_MARGIN * table["smooth_mocks_ratio"]),
    )
    return table.assign(share_lo95=table["share_lo95"] * table["detected"])


def has_detected_tails(shares: pd.DataFrame, families: Sequence[Family]) -> bool:
    """Whether `family_shares` has detected a family whose models mostly have long tails."""
    tailed = [own.name for own in families if tailed_part(own.points) > _MOSTLY]
    return bool(shares.loc[shares["family"].isin(tailed), "detected"].any())


def smooth_gains(
    gains: Mapping[Question, float],
    prepared: Sequence[PreparedSupernova],
    families: Sequence[Family],
    limit_sigma: float,
    rng: np.random.Generator,
) -> dict[Question, float]:
    """The most that each question gains in smooth mocks at the sample's epochs and noise."""
    false = dict.fromkeys(gains, 0.0)
    for maker in (maker for maker in MAKERS if maker != CLOSED_FORM):
        asked = [question for question in gains if gains[question] > MOCK_MARGIN * false[question]]
        if not asked:
            break
        hosts = [prepared[i] for i in rng.permutation(len(prepared))[:_MOCK_SIZE]]
        visits = [smooth_mock(own, maker, limit_sigma, rng) for own in hosts]
        used = select(visits, limit_sigma, noise=[own.noise for own in hosts]).used
        if not used:
            continue
        windows, names = [own.window for own in used.values()], {own.family for own in asked}
        fitter = learn_population(windows, default_population(POWER_LAW), limit_sigma, rounds=1)
        pool = Pool(fitter, [own for own in families if own.name in names], coarse_family())
        for question in asked:
            scaled = gain(pool.curve(question)) * len(prepared) / len(hosts)
            false[question] = max(false[question], scaled)
    return false
