"""Counts per year and their ratios, with Monte Carlo errors, from weighted injections."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.detect.table import is_analysed, is_flagged

YOUNG_DAYS, INFANT_DAYS = 3.0, 2.0
FEWEST_FOR_PURITY = 10  # flagged injections; fewer would often say 100%


def stratified_total(
    table: pd.DataFrame, values: np.ndarray, column: str = "per_year"
) -> tuple[float, float]:
    """The weighted sum of `values` and its standard error; shells and classes are the strata."""
    weight = table[column].to_numpy()
    stratum = pd.factorize(2 * table["shell"] + table["has_excess"])[0]
    sums, sizes = np.bincount(stratum, weight * values), np.bincount(stratum, weight)
    mean = np.divide(sums, sizes, out=np.zeros_like(sums), where=sizes > 0)
    return float(sums.sum()), float(np.linalg.norm(weight * (values - mean[stratum])))


def _count(table: pd.DataFrame, hits: np.ndarray, among: np.ndarray) -> tuple[float, float]:
    """A stratum without a hit has an error of half an injection, not of zero."""
    table, hits = table[among], hits[among]
    total, error = stratified_total(table, hits)
    strata = table.assign(hit=hits).groupby(["shell", "has_excess"])
    unseen = strata["per_year"].mean()[~strata["hit"].any()] / 2
    return total, float(np.linalg.norm([error, *unseen]))


def _share(
    table: pd.DataFrame, hits: np.ndarray, among: np.ndarray, column: str = "weight"
) -> tuple[float, float]:
    whole = stratified_total(table, among, column)[0]
    if not whole:
        return np.nan, np.nan
    share = stratified_total(table, hits & among, column)[0] / whole
    error = stratified_total(table, (hits - share) * among, column)[1] / whole
    return share, error or 0.5 / among.sum()


def yields(table: pd.DataFrame, method: str) -> dict[str, float]:
    """Every figure of a forecast but the posterior; each NAME has a NAME_err."""
    excess, analysed = table["has_excess"].to_numpy(bool), is_analysed(table)
    candidate, everything = is_flagged(table, method), np.ones(len(table), dtype=bool)
    detected = (table["n_5sigma"] >= 2).to_numpy()
    age = ((table["t_first_5sigma"] - table["t_exp"]) / (1 + table["z"])).to_numpy()
    figures = {
        "detected": _count(table, detected, everything),
        "young": _count(table, detected & (age <= YOUNG_DAYS), everything),
        "infant_excesses": _count(table, detected & (age <= INFANT_DAYS), excess),
        "early_coverage": _count(table, analysed, everything),
        "true_candidates": _count(table, candidate, excess),
        "false_candidates": _count(table, candidate, ~excess),
        "purity": _share(table, excess, candidate, "per_year"),
        "efficiency": _share(table, candidate, analysed & excess),
        "false_positive_rate": _share(table, candidate, analysed & ~excess),
        "completeness": _share(table, candidate, excess),
    }
    if candidate.sum() < FEWEST_FOR_PURITY:
        figures["purity"] = np.nan, np.nan
    flat = {"supernovae": float(table["per_year"].sum())}
    for name, (value, error) in figures.items():
        flat |= {name: value, f"{name}_err": error}
    return flat | {"n_injected": len(table), "n_flagged": int(candidate.sum())}
