"""Fits in plain sentences and tables, for the terminal, the report and LaTeX."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.fit.causes.compare import DECISIVE, Cause
from eexsim.analyses.fit.single import EXCESS, SMOOTH, SMOOTH_BELOW, UNDECIDED, Supernova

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
MODEL_TITLES = {
    "companion": "a companion shock",
    "circumstellar": "circumstellar matter",
    "double_detonation": "a helium shell",
    "clump": "a 56Ni clump",
    "nickel": "56Ni mixing",
}
_TABULATED = ("t_first", "rise_time", "index", "height", "duration", "luminosity", "colour")
_LISTED_IN_FULL = 3
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def _quantiles(draws: pd.Series) -> np.ndarray:
    return np.asarray(draws.quantile([0.5, 0.15866, 0.84134]) * QUANTITIES[str(draws.name)][1])


def interval(draws: pd.Series) -> str:
    """Such as `2.6 (2.2 to 3.1)`; for a category, the likeliest with its probability."""
    if draws.name not in QUANTITIES:
        shares = draws.value_counts(normalize=True)
        return f"{shares.index[0]} ({shares.iloc[0]:.0%})"
    middle, low, high = (format(x, QUANTITIES[str(draws.name)][2]) for x in _quantiles(draws))
    return f"{middle} ({low} to {high})"


def label(name: str) -> str:
    """A quantity in words."""
    return QUANTITIES[name][0] if name in QUANTITIES else name.replace("_", " ").capitalize()


def _false_alarm(own: Supernova) -> str:
    found = own.calibration
    return f"{'' if found.n_alarms else 'under '}{found.false_alarm:.1%}"


def answer(own: Supernova) -> str:
    """The verdict in a sentence or two."""
    if own.verdict == EXCESS:
        middle, low, high = _quantiles(own.draws["height"])
        return (
            f"{own.name} has an early excess of {middle:.1f}% of its peak (68%: {low:.1f} to "
            f"{high:.1f}%). The false-alarm probability is {_false_alarm(own)}."
        )
    if own.verdict == SMOOTH:
        limit = f"{own.height_limit:.1%} of its peak"
        return f"{own.name} rises smoothly: an excess above {limit} would have shown."
    if own.beside_a_gap:
        return (
            f"{own.name} is undecided: it has a bump, but beside a gap in data from space, where "
            "scattered light makes such bumps. Data from another telescope would settle it."
        )
    if own.calibration.false_alarm <= 0.05 and own.calibration.log_bayes_factor > 0:
        return (
            f"{own.name} is undecided: it hints at an excess, but too weakly to count. The "
            f"false-alarm probability is {_false_alarm(own)}."
        )
    hidden = (
        "any height" if np.isnan(own.height_limit) else f"up to {own.height_limit:.0%} of the peak"
    )
    return (
        f"{own.name} is undecided: it shows no excess, but its early data could hide one of "
        f"{hidden}. To be called smooth, they must exclude {SMOOTH_BELOW:.0%}."
    )


def explanation(own: Supernova) -> str:
    """What made the excess, or which companions are excluded; empty if that was not asked."""
    if own.causes:
        return _choice(own.causes)
    half, most = own.separation_limit(0.5), own.separation_limit(0.9)
    if np.isnan(half):
        return (
            ""
            if own.limits is None
            else "No companion is excluded for even half of the viewing angles."
        )
    for_half = f"A companion beyond {half:.1e} cm is excluded for half of the viewing angles."
    which = "No separation is" if np.isnan(most) else f"One beyond {most:.1e} cm is"
    return f"{for_half} {which} excluded for 90% of them."


def _choice(causes: Sequence[Cause]) -> str:
    fitting = [cause for cause in causes if cause.fits]
    if not fitting:
        return f"None of the models fits it; {MODEL_TITLES[causes[0].model]} comes closest."
    *others, last = (
        MODEL_TITLES[c.model]
        for c in fitting
        if c.log_evidence > fitting[0].log_evidence - DECISIVE
    )
    if not others:
        return f"Of the models tried, {last} explains it best, by odds of over 20 to 1."
    return f"The data cannot choose between {', '.join(others)} and {last}."


def measurement_table(own: Supernova) -> pd.DataFrame:
    """The medians and 68% intervals."""
    names = [
        name
        for name in QUANTITIES
        if name in own.draws and (name != "height" or own.verdict == EXCESS)
    ]
    return pd.DataFrame(
        {"Quantity": map(label, names), "Median (68%)": [interval(own.draws[n]) for n in names]}
    )


def model_table(causes: Sequence[Cause]) -> pd.DataFrame:
    """A row for each parameter, under its model."""
    rows = []
    for cause in causes:
        head = [
            MODEL_TITLES[cause.model],
            f"{cause.log_evidence:.1f}",
            "yes" if cause.fits else "no",
        ]
        for k, name in enumerate(cause.draws):
            rows.append([*(head if k == 0 else [""] * 3), label(name), interval(cause.draws[name])])
    return pd.DataFrame(rows, columns=["Model", "ln evidence", "Fits", "Parameter", "Median (68%)"])


def tally(table: pd.DataFrame) -> str:
    """The verdicts of several supernovae."""
    counts = {
        verdict: (table["verdict"] == verdict).sum() for verdict in (EXCESS, SMOOTH, UNDECIDED)
    }
    return (
        f"Of {len(table)} supernovae, the verdict is an early excess for {counts[EXCESS]}, a "
        f"smooth rise for {counts[SMOOTH]}, and undecided for {counts[UNDECIDED]}. These counts "
        "are no rate: for that, use eexsim census."
    )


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
        tables = [measurement_table(own)] + [model_table(own.causes)] * bool(own.causes)
        parts += [each.to_string(index=False) for each in tables]
    return "\n\n".join(parts)


def _escape(text: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda found: _LATEX.get(found[0], f"\\{found[0]}"), text)


def latex_table(supernovae: Sequence[Supernova]) -> str:
    """A tabular with medians and 68% intervals. Without an excess, the height is its limit."""
    titles = ["Name", "Verdict", *(_escape(label(name)) for name in _TABULATED)]
    lines = [
        " & ".join(re.sub(r"1e(\d+)", r"$10^{\1}$", title) for title in titles) + r" \\ \hline"
    ]
    for own in supernovae:
        cells = [f"{{{_escape(own.name)}}}", own.verdict]
        for name in _TABULATED:
            if name == "height" and own.verdict != EXCESS:
                cells.append(
                    "--" if np.isnan(own.height_limit) else f"$<{100 * own.height_limit:.1f}$"
                )
            elif name in own.draws:
                (middle, low, high), spec = _quantiles(own.draws[name]), QUANTITIES[name][2]
                cells.append(
                    f"${middle:{spec}}^{{+{high - middle:{spec}}}}_{{-{middle - low:{spec}}}}$"
                )
            else:
                cells.append("--")
        lines.append(" & ".join(cells) + r" \\")
    opening = rf"\begin{{tabular}}{{ll{'c' * len(_TABULATED)}}} \hline"
    return "\n".join([opening, *lines, r"\hline \end{tabular}", ""])
