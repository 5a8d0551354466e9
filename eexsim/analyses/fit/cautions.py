"""The warnings of `fit`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.fit import checks
from eexsim.analyses.fit.supernova import EXCESS, Supernova
from eexsim.core.errors import Invalidating, Routine, first_few
from eexsim.marks import REJECTED
from eexsim.rise.plausibility import DOUBTS, WRONG_LUMINOSITY

REASONS = {
    "unreadable": "no photometry could be read",
    "no_redshift": "there is no redshift; give one with --z or --catalog",
    "no_bands": "no band lies from 1800 to 9200 A in the rest frame",
    "no_rise": "no supernova stands out of the noise on three visits before 12 d after its peak",
    REJECTED: "rejected in your marks",
}
FLAGS = {flag: f"Implausible: {text}" for flag, text in DOUBTS.items()} | {
    checks.LATE_EXPLOSION: "The explosion that was given comes after the first detection",
    checks.OFFSET: (
        "The first points could be an excess, or a baseline that is far from zero, so the "
        "baseline was left free. Earlier data would tell them apart"
    ),
    checks.NO_PEAK: "The peak is not observed, so heights, limits and rise times rest on the usual "
    "shape of a light curve and may be off by a factor of two",
    checks.BEYOND_THE_MODEL: "The excess is beyond the model: it starts too early, or has a shape "
    "that no pulse has. Its height, first light and the peak's time may be far off",
    checks.MISSED: "Neighbouring early points lie far off the smooth rise, on the same side",
}
_RED_PEAK = 0.2  # an E(B-V)


def fit_warnings(
    table: pd.DataFrame, supernovae: Sequence[Supernova], families: Sequence[str]
) -> list[str]:
    """A grave flag invalidates the result only if every supernova has one."""
    names = table.groupby("status")["name"].agg(list)
    texts = [
        (Routine if key == REJECTED else str)(f"Not fitted: {text} ({first_few(names[key])}).")
        for key, text in REASONS.items()
        if key in names
    ]
    valid = [own for own in supernovae if not {*own.flags} & {*checks.INVALIDATING}]
    for flag, text in FLAGS.items():
        if found := [_named(own, flag) for own in supernovae if flag in own.flags]:
            kind = Invalidating if flag in checks.INVALIDATING and not valid else str
            texts.append(kind(f"{text} ({first_few(found)})."))
    scaled = [own for own in valid if _is_scaled(own)]
    concerned = {
        "Without a position or mwebv, luminosities and separations are not corrected for Milky "
        "Way dust": [own for own in scaled if np.isnan(own.best.priors.mwebv)],
        "The peak is red. If dust makes it so, give --host-ebv, or the excess comes out too faint "
        "and too red": [own for own in scaled if _is_reddened(own)],
        "Luminosities and separations assume a usual peak, because the distance or the g flux is "
        "not known": [own for own in valid if _lacks_scale(own)],
    }
    for family in families:
        lacking = [own for own in valid if family not in (cause.model for cause in own.causes)]
        concerned[f"The family {family} covers none of the bands, and was not fitted"] = lacking
    for text, which in concerned.items():
        texts += [f"{text} ({first_few([own.name for own in which])})."] if which else []
    return texts


def _named(own: Supernova, flag: str) -> str:
    return own.name + f" at M_g = {own.best.peak.measured:.1f}" * (flag == WRONG_LUMINOSITY)


def _is_scaled(own: Supernova) -> bool:
    """Whether it has calibrated fluxes, and a result that rests on them."""
    has_result = own.verdict == EXCESS or np.isfinite(own.separation_limit(0.5))
    return bool(has_result and own.best.window.visits.calibrated.any())


def _lacks_scale(own: Supernova) -> bool:
    return _is_scaled(own) and bool(np.isnan(own.best.peak.measured))


def _is_reddened(own: Supernova) -> bool:
    unstated = np.isnan(own.best.priors.host_ebv)
    return bool(own.verdict == EXCESS and unstated and own.best.peak.reddening > _RED_PEAK)
