"""The tables of a forecast's report, and the terms in them."""

from __future__ import annotations

import pandas as pd

from eexsim.analyses.forecast.wording import LABELS, readable

COLUMN_LABELS = {
    "census_excesses": "Excesses in the census",
    "z_min": "Redshift from",
    "z_max": "Redshift to",
    "epochs_uncovered": "Epochs that no model spans",
    "bluest_rest_wavelength": "Bluest rest wavelength (Å)",
    "extrapolated_share": "Extrapolated",
    "extrapolated_from_z": "From redshift",
    "extrapolated_to_z": "To redshift",
    "stand_in": "Stand-in curve",
}
TERMS = (
    "Supernovae are all that explode over the footprint within the redshift range. Detected ones "
    "have two 5-sigma nights. The census uses those with a measured peak and any data near the "
    "explosion, in all bands together. Its fit flags 1% of the smooth ones, the false alarms, and "
    "so would flag 1% of the excesses by chance. The census width is that of its 68% interval for "
    "R_x above 5% of the peak.",
    "In the published method, "
    "those with early coverage pass every cut and are searched. Purity is "
    "the share of candidates that have an excess. Efficiency and the false-positive rate are the "
    "shares flagged among the searched supernovae with and without one. The R_x width allows for "
    "the unknown mix of families and for this campaign's size; with counting only, the "
    "efficiencies are taken as known.",
)


def limits_table(limits: pd.DataFrame, years: float) -> pd.DataFrame:
    rows = limits[limits["years"] == years]
    named = rows[[name for name in ("survey", "trade", "swept", "family") if name in rows]]
    shown = {
        "Separation (cm)": rows["value"].map("{:.0e}".format).str.replace("+", ""),
        "Limit if none": rows["share_upper95"].map("{:.1%}".format),
        "Width if some": rows["share_width95"].map("{:.1%}".format),
        "Right cause": rows["right_cause"].map("{:.0%}".format),
    }
    return named.assign(**shown).replace({"nan": "any", "nan%": "-"})


def family_table(by_family: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in ("survey", "trade", "value", "family") if name in by_family]
    figures = readable(by_family).rename(columns={LABELS["census_excesses"]: "census_excesses"})
    return by_family[named].join(figures)


def redshift_table(by_redshift: pd.DataFrame) -> pd.DataFrame:
    shown = ("secure_excesses", "early_coverage", "true_candidates", "false_candidates")
    where = by_redshift[["survey", "z_min", "z_max", "search_band"]]
    beyond = by_redshift[["epochs_extrapolated", "epochs_uncovered"]].map("{:.0%}".format)
    return pd.concat([where, readable(by_redshift)[[LABELS[k] for k in shown]], beyond], axis=1)
