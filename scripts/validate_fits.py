"""Check the fast fits against slow ones, on real and injected light curves.

Usage: python scripts/validate_fits.py [salt] [grid] [power-law]

Needs TURTLS, ztf-dr1 and yao2019 in the data folder, and emcee and iminuit. The figures stand in
docs/validation/detectors.md.
"""

from __future__ import annotations

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from slow_fits import exhaustive_grid_fit, salt_differences, sncosmo_fit

from eexsim.data.locations import data_dir
from eexsim.detect.grids.fit import fit_family
from eexsim.detect.pipeline import DETECTORS, Pipeline
from eexsim.detect.power_law.sampler import CONVERGED_LENGTH
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason
from eexsim.photometry.readers import read_lightcurves
from eexsim.simulate.simulator import Simulator

SETTINGS = DetectorSettings()
NEAR_FLAG = 3.5  # emcee runs on every fit with a fast pull above this, and on some of the rest
OTHERS = 3


def analysed_samples() -> dict[str, Sample]:
    yao, dr1 = data_dir() / "yao2019", data_dir() / "ztf-dr1"
    batches = {
        "yao2019": read_lightcurves(yao / "photometry.csv", yao / "catalog.csv"),
        "ztf-dr1": read_lightcurves(dr1 / "lightcurves", dr1 / "catalog.csv"),
        "injected": Simulator().block(seed=1, index=0).lightcurves,
    }
    selections = {name: Pipeline(SETTINGS).select(batch) for name, batch in batches.items()}
    return {name: found.everything.take(found.analysed) for name, found in selections.items()}


def singles(sample: Sample, indices: range | np.ndarray) -> list[Sample]:
    return [sample.take(np.array([index])) for index in indices]


def compare_salt(one: Sample) -> dict:
    """sncosmo from its own guess, and from starts around our maximum; its best result counts."""
    warnings.simplefilter("ignore")
    results = [sncosmo_fit(one, SETTINGS)]
    own_guess = np.abs(salt_differences(one, results[0])).max()
    if own_guess > 0.2:
        results += [sncosmo_fit(one, SETTINGS, one.fit["t0"][0] + shift) for shift in (-2, 0, 2)]
    best = min(results, key=lambda result: result.chisq)
    return {
        "own_guess": own_guess,
        "restarted": np.abs(salt_differences(one, best)).max(),
        "same_nights": best.ndof == one.fit.ndof[0],
        "worse": one.fit.chi2[0] > 1.01 * best.chisq + 1,  # band fluxes differ by 0.1%
    }


def check_salt(name: str, sample: Sample) -> None:
    ones = singles(sample, range(min(len(sample), 150)))
    table = pd.DataFrame(Parallel(-1)(delayed(compare_salt)(one) for one in ones))
    apart = table[table["restarted"] > 0.2]
    print(
        f"SALT, {name}: {len(table)} fits, median difference {table['own_guess'].median():.2f} "
        f"sigma; within 0.2 sigma {(table['own_guess'] <= 0.2).sum()}, after restarting sncosmo "
        f"{len(table) - len(apart)}; of the rest {(~apart['same_nights']).sum()} fit other nights "
        f"and {(apart['same_nights'] & apart['worse']).sum()} have a chi2 above sncosmo's by "
        "more than 1% plus 1"
    )


def compare_grid(one: Sample, family: str) -> dict:
    filtered = family != "nickel"
    rows, tested = one.rise(SETTINGS), one.started & filtered
    delta_chi2 = SETTINGS.grid_fit.delta_chi2 * filtered
    fit = fit_family(one, SETTINGS, family, rows, tested, delta_chi2)
    if fit.obstacle[0] != Reason.no_excess:
        return {}
    chi2 = exhaustive_grid_fit(one, SETTINGS, family, rows, tested)
    accepted = np.isfinite(chi2) & (chi2 <= chi2.min() + delta_chi2)
    return {
        "fitted": 1,
        "missed": np.isfinite(chi2.min()) and not fit.chi2[0] <= chi2.min() + 0.5,
        "accepted": accepted.sum(),
        "differ": (accepted != np.isfinite(fit.model_chi2[0])).sum(),
    }


def check_grid(name: str, sample: Sample) -> None:
    ones = singles(sample, range(min(len(sample), 60)))
    for family in ("nickel", "double_detonation", "companion"):
        totals = pd.DataFrame(Parallel(-1)(delayed(compare_grid)(o, family) for o in ones)).sum()
        totals = totals.astype(int)
        print(
            f"grid, {name}, {family}: {totals['missed']} of {totals['fitted']} fits more than "
            "0.5 above the least chi2; "
            f"{totals['differ']} differences in {totals['accepted']} accepted"
        )


def sample_pull(one: Sample, method: str) -> tuple[float, float]:
    """The pull at emcee's median, and the chain's length in autocorrelation times."""
    posterior = {"estimator": "emcee", "walkers": 40, "steps": 8000}
    columns = DETECTORS[method](one, SETTINGS.replace({"posterior": posterior})).columns
    return columns[f"pull_{method}"][0], columns[f"{method}_chain_length"][0]


def check_power_laws(name: str, sample: Sample) -> None:
    for method in ("pl", "mpl"):
        fast = DETECTORS[method](sample, SETTINGS).columns[f"pull_{method}"]
        chosen = np.append(
            np.flatnonzero(fast > NEAR_FLAG), np.flatnonzero(fast <= NEAR_FLAG)[:OTHERS]
        )
        results = Parallel(-1)(delayed(sample_pull)(one, method) for one in singles(sample, chosen))
        (slow, length), fast = np.transpose(results), fast[chosen]
        flags = np.array([fast, slow]) >= SETTINGS.min_pull
        print(
            f"{method}, {name}: {(length >= CONVERGED_LENGTH).sum()} of {len(chosen)} converged; "
            f"flagged by either {flags.any(axis=0).sum()}, by both {flags.all(axis=0).sum()}; "
            f"median pull difference {np.nanmedian(np.abs(fast - slow)):.2f}"
        )


def main() -> None:
    checks = {"salt": check_salt, "grid": check_grid, "power-law": check_power_laws}
    samples = analysed_samples()
    for check in sys.argv[1:] or checks:
        for name, sample in samples.items():
            checks[check](name, sample)


if __name__ == "__main__":
    main()
