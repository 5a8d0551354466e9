"""Fits in plain sentences and tables, for the terminal and the report."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.fit import checks
from eexsim.analyses.fit.causes.compare import DECISIVE, MOST_MISFIT, Cause
from eexsim.analyses.fit.start import BLUE, RED
from eexsim.analyses.fit.supernova import EXCESS, LEVELS, SMOOTH, SMOOTH_BELOW, UNDECIDED, Supernova
from eexsim.marks import REJECTED
from eexsim.rise.plausibility import DOUBTS

# Each quantity's name with its unit, the factor to that unit, and its format.
QUANTITIES = {
    "t_first": ("First light (MJD)", 1, ".2f"),
    "rise_time": ("Rise time in g (d)", 1, ".1f"),
    "index": ("Early index", 1, ".2f"),
    "t_peak": ("Peak in g (MJD)", 1, ".1f"),
    "height": ("Height (% of peak)", 100, ".1f"),
    "duration": ("Duration (d)", 1, ".1f"),
    "luminosity": ("Optical luminosity (1e41 erg/s)", 1e-41, ".2f"),
    "energy": ("Optical energy (1e46 erg)", 1e-46, ".2f"),
    "colour": ("g - r (mag)", 1, ".2f"),
    "temperature": ("Temperature (1000 K)", 1e-3, ".1f"),
    "t_explosion": ("Explosion (MJD)", 1, ".2f"),
    "separation": ("Separation (1e12 cm)", 1e-12, ".3g"),
    "viewing_angle": ("Viewing angle (deg)", 1, ".0f"),
    "envelope_mass": ("Mass (Msun)", 1, ".2g"),
    "envelope_radius": ("Radius (1e12 cm)", 1e-12, ".3g"),
    "shell_mass": ("Shell mass (Msun)", 1, ".3f"),
    "burnt_fraction": ("Burnt fraction", 1, ".2f"),
    "core_mass": ("Core mass (Msun)", 1, ".2f"),
    "clump_mass": ("Clump mass (Msun)", 1, ".3f"),
    "clump_width": ("Clump width (Msun)", 1, ".2f"),
    "nickel_scale": ("Scale s (low is mixed)", 1, ".1f"),
    "nickel_mass": ("56Ni mass (Msun)", 1, ".2f"),
    "kinetic_energy": ("Kinetic energy (1e51 erg)", 1, ".2f"),
}
_MODEL_TITLES = {
    "companion": "a companion shock",
    "circumstellar": "circumstellar matter",
    "double_detonation": "a helium shell",
    "clump": "a 56Ni clump",
    "nickel": "56Ni mixing",
}
_UNDECIDED = DOUBTS | {
    checks.LATE_EXPLOSION: "the explosion that was given comes after its first detection",
    checks.BESIDE_A_GAP: "it has a bump, but beside a gap in data from space, where scattered "
    "light makes such bumps. Data from another telescope would settle it",
    checks.HINT: "it hints at an excess, but too weakly to count",
    checks.MISSED: "early points agree in lying far off the smooth rise, and no excess fits them",
    checks.HUMPED: "the smooth fit needs a hump of its own",
    checks.ODD_COLOUR: "it shows no excess of light",
}
_LISTED_IN_FULL = 3
DEFINITIONS = (
    "Height is the most rest-frame g flux that an excess adds in the first 5 d, over the g peak. "
    "Duration is its full width at half height, in rest-frame days. The rise time runs from first "
    "light to the g peak. The false-alarm probability is the share of smooth rises, injected at "
    "the same epochs and in the same noise, that look as much like an excess. Luminosity and "
    "energy span 3200 to 8600 A."
)


def quantity(name: str) -> tuple[str, float, str]:
    """As in `QUANTITIES`. The parameters of a user's family keep their names."""
    return QUANTITIES.get(name, (name.replace("_", " ").capitalize(), 1, ".3g"))


def quantiles(draws: pd.Series) -> np.ndarray:
    """The median and the ends of the 68% interval, in the quantity's unit."""
    return np.asarray(draws.quantile(LEVELS) * quantity(str(draws.name))[1])


def interval(draws: pd.Series) -> str:
    """Such as `2.6 (2.2 to 3.1)`; for a category, the likeliest with its probability."""
    if draws.dtype.kind not in "fi":
        shares = draws.value_counts(normalize=True, dropna=False)
        return f"{shares.index[0]} ({shares.iloc[0]:.0%})"
    middle, low, high = (format(x, quantity(str(draws.name))[2]) for x in quantiles(draws))
    return f"{middle} ({low} to {high})"


def label(name: str) -> str:
    """A quantity in words."""
    return quantity(name)[0]


def title(model: str) -> str:
    """A model in words."""
    if model.endswith("_builtin") and (stem := model.removesuffix("_builtin")) in _MODEL_TITLES:
        return f"{_MODEL_TITLES[stem]} (built-in grid)"
    return _MODEL_TITLES.get(model, f"the family {model}")


def _listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


def _false_alarm(own: Supernova) -> str:
    found = own.calibration
    under = "" if found.n_alarms else "under "
    return f"The false-alarm probability is {under}{found.false_alarm:.1%}."


def _excluded(own: Supernova) -> str:
    height, durations, ages = own.limit
    return (
        f"an excess above {height:.1%} of its peak is excluded, if it lasts {durations[0]:g} to "
        f"{durations[1]:g} d and has its top {ages[0]:g} to {ages[1]:g} d after the explosion"
    )


def answer(own: Supernova) -> str:
    """The verdict in a sentence or two."""
    if own.verdict == EXCESS:
        middle, low, high = quantiles(own.draws["height"])
        height = f"{middle:.1f}% of its peak (68%: {low:.1f} to {high:.1f}%)"
        found = f"an early excess of {height}"
        if own.only_ultraviolet:
            bands = _listed(own.excess_bands)
            found = f"an ultraviolet excess, seen only in {bands}. In g it would be {height}"
        return f"{own.name} has {found}. {_false_alarm(own)}{_start(own)}"
    if own.verdict == SMOOTH:
        return f"{own.name} rises smoothly: {_excluded(own)}. Others may have been missed."
    if reason := next((flag for flag in _UNDECIDED if flag in own.flags), None):
        more = f" {_false_alarm(own)}" * (reason == checks.HINT)
        return f"{own.name} is undecided: {_UNDECIDED[reason]}.{more}{_start(own)}"
    limit = own.limit.height
    hidden = "any height" if np.isnan(limit) else f"up to {limit:.0%} of the peak"
    return (
        f"{own.name} is undecided: it shows no excess, but its early data could hide one of "
        f"{hidden}. To be called smooth, they must exclude {SMOOTH_BELOW:.0%}."
    )


def _start(own: Supernova) -> str:
    if checks.ODD_COLOUR not in own.flags or own.start.kind not in (RED, BLUE):
        return ""
    change, error, bands = own.start
    return (
        f" It starts unusually {own.start.kind}: {' - '.join(bands)} is {abs(change):.2f} +- "
        f"{error:.2f} mag {'redder' if change > 0 else 'bluer'} than at the peak."
    )


def explanation(own: Supernova) -> str:
    """What made the excess, or which models are excluded; empty if that was not asked."""
    if own.verdict == EXCESS:
        return _choice(own) if own.causes else ""
    if own.exclusion is None:
        return ""
    half, most = own.separation_limit(0.5), own.separation_limit(0.9)
    text = "No companion is excluded for even half of the viewing angles."
    if np.isfinite(half):
        which = "No separation is" if np.isnan(most) else f"One beyond {most:.1e} cm is"
        text = f"A companion beyond {half:.1e} cm is excluded for half of the viewing angles. "
        text += f"{which} excluded for 90% of them."
    for cause in own.causes:
        state = "excluded" if cause.log_evidence < -DECISIVE else "not excluded"
        text += f" The family {cause.model} is {state}."
    return text


def _choice(own: Supernova) -> str:
    """Models are compared in the bands that they all cover, and must fit in all of their own."""
    causes, fitting = own.causes, [cause for cause in own.causes if cause.fits]
    shown = set(own.excess_bands)
    blind = [c for c in causes if not c.fits and shown and not shown & set(own.bands_of(c))]
    untested = ""
    if blind:
        names = _listed([title(cause.model) for cause in blind])
        untested = f" The bands of the excess lie beyond the models of {names}, which stay open."
    if not fitting:
        return f"None of the models fits it; {title(causes[0].model)} comes closest.{untested}"

    def beats(one: Cause, other: Cause) -> bool:
        if (one.covered == other.covered).all():
            return one.log_evidence > other.log_evidence + DECISIVE
        return one.log_evidence_shared > other.log_evidence_shared + DECISIVE

    tied = [c for c in fitting if not any(beats(other, c) for other in fitting)] or fitting
    names = _listed([title(cause.model) for cause in tied])
    if len(tied) > 1:
        return f"The data cannot choose between {names}.{untested}"
    if len(causes) == 1:
        return f"It is fitted by {names}, the only model tried."
    if any(not c.fits and c.misfit < MOST_MISFIT and not beats(tied[0], c) for c in causes):
        return f"Of the models tried, only {names} fits it, but not by clear odds.{untested}"
    return f"Of the models tried, {names} explains it best, by odds of over 20 to 1.{untested}"


def measurement_table(own: Supernova) -> pd.DataFrame:
    """The medians and 68% intervals."""
    names = [
        name
        for name in QUANTITIES
        if name in own.draws and (name != "height" or own.verdict == EXCESS)
    ]
    rows = [(label(name), interval(own.draws[name])) for name in names]
    peak, start = own.best.peak, own.start
    if np.isfinite(peak.measured):
        error = np.hypot(peak.error, np.std(2.5 * np.log10(own.posterior.peak_factor)))
        rows.append(("Absolute g at the peak", f"{peak.magnitude:.2f} +- {error:.2f}"))
    if start.kind:
        name = f"First {' - '.join(start.bands)}, less the peak's"
        rows.append((name, f"{start.change:.2f} +- {start.error:.2f}"))
    return pd.DataFrame(rows, columns=["Quantity", "Median (68%)"])


def model_table(causes: Sequence[Cause]) -> pd.DataFrame:
    """A row for each model."""
    rows = [
        (
            title(cause.model),
            round(cause.log_evidence, 1),
            round(cause.log_evidence_shared, 1),
            "yes" if cause.fits else "no",
        )
        for cause in causes
    ]
    alike = all((cause.covered == causes[0].covered).all() for cause in causes)
    columns = ["Model", "ln evidence", "In shared bands", "Fits"]
    return pd.DataFrame(rows, columns=columns).drop(columns=["In shared bands"] * alike)


def parameter_table(causes: Sequence[Cause]) -> pd.DataFrame:
    """A row for each parameter of each model."""
    rows = [
        (title(cause.model), label(name), interval(cause.draws[name]))
        for cause in causes
        for name in cause.draws
    ]
    return pd.DataFrame(rows, columns=["Model", "Parameter", "Median (68%)"])


def tally(table: pd.DataFrame) -> str:
    """The verdicts of several supernovae."""
    rejected = (table["status"] == REJECTED).sum()
    table = table[table["status"] != REJECTED]
    counts = {
        verdict: (table["verdict"] == verdict).sum() for verdict in (EXCESS, SMOOTH, UNDECIDED)
    }
    return (
        f"Of {len(table)} supernovae, the verdict is an early excess for {counts[EXCESS]}, a "
        f"smooth rise for {counts[SMOOTH]}, and undecided for {counts[UNDECIDED]}. These counts "
        "are no rate: for that, use eexsim census."
    ) + f" They are without the {rejected} that you rejected." * bool(rejected)


def account(own: Supernova) -> str:
    """The verdict, and then its `explanation`."""
    return f"{answer(own)} {explanation(own)}".rstrip()


def printed(table: pd.DataFrame, supernovae: Sequence[Supernova]) -> str:
    """What the command prints after the answer."""
    if len(table) > _LISTED_IN_FULL:
        excesses = [own for own in supernovae if own.verdict == EXCESS]
        return "\n\n".join(textwrap.fill(account(own), 100) for own in excesses)
    parts = []
    for own in supernovae:
        parts += [textwrap.fill(account(own), 100)] * (len(table) > 1)
        tables = [measurement_table(own)]
        tables += [model_table(own.causes), parameter_table(own.causes)] if own.causes else []
        parts += [each.to_string(index=False) for each in tables]
    return "\n\n".join(parts)
