"""Compare eexsim's SALT3+ with SALTShaker's `SALT3PlusSource`, on made-up surfaces.

    pip install --no-deps --target peers saltshaker-sn
    python scripts/compare_salt3plus.py peers [--write]

Prints the largest differences in flux, model error and fitted parameters. `--write` uses the
tests' coarser wavelength grid, and stores SALTShaker's numbers as their reference. Needs iminuit.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import sncosmo
from astropy.table import Table

from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import ZERO_POINT

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from salt3plus_surfaces import REFERENCE, differences, made_up_salt3plus  # noqa: E402

BANDS = ("ztfg", "ztfr", "ztfi")
FITTED = ["t0", "x0", "x1", "x2", "c"]
SUPERNOVAE = (
    {"z": 0.02, "x0": 8e-3, "x1": 0.8, "x2": 1.5, "c": -0.08},
    {"z": 0.06, "x0": 1e-3, "x1": -1.7, "x2": -1.2, "c": 0.3},
    {"z": 0.15, "x0": 2e-4, "x1": 0.1, "x2": 2.0, "c": 0.05},
)
T0 = 59000.3


def saltshaker_source(packages: Path, folder: Path) -> Any:
    """Loaded from its one file, since the package's other modules need JAX."""
    file = packages / "saltshaker" / "util" / "salt3plussncosmo.py"
    spec = importlib.util.spec_from_file_location("salt3plussncosmo", file)
    if not (file.is_file() and spec and spec.loader):
        sys.exit(f"{file} does not exist. Install saltshaker-sn there.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.SALT3PlusSource(modeldir=str(folder))


def saltshaker_numbers(source: Any, truth: dict[str, float], rng: np.random.Generator) -> dict:
    """Fluxes and errors of one supernova, a noisy copy of it, and sncosmo's fit to that copy."""
    model = sncosmo.Model(source)
    model.set(t0=T0, **truth)
    mjd = T0 + np.repeat(np.arange(-8, 39, 4), len(BANDS))
    names = np.resize(BANDS, len(mjd))
    curves = {
        name: sncosmo.Bandpass(get_band(name).wave, get_band(name).response) for name in BANDS
    }
    band = np.array([curves[name] for name in names])
    flux, covariance = model.bandfluxcov(band, mjd, zp=ZERO_POINT, zpsys="ab")
    next_in_band = (np.arange(len(mjd)) + len(BANDS)) % len(mjd)
    scatter2 = covariance[np.arange(len(mjd)), next_in_band] / (flux * flux[next_in_band])
    error = np.full(len(mjd), 0.01 * flux.max())
    data = {"mjd": mjd, "flux": rng.normal(flux, error), "fluxerr": error}
    table = Table(data | {"band": band, "zp": [ZERO_POINT] * len(mjd), "zpsys": ["ab"] * len(mjd)})
    fit, _ = sncosmo.fit_lc(table, model, FITTED, modelcov=True, guess_t0=False)
    columns = data | {
        "model": flux,
        "model_sigma": np.sqrt(np.diag(covariance) - scatter2 * flux**2),
        "colour_scatter": np.sqrt(scatter2),
    }
    return {
        "truth": {"t0": T0, **truth},
        "fit": {name: float(fit.parameters[fit.param_names.index(name)]) for name in FITTED},
        "errors": {name: float(fit.errors[name]) for name in FITTED},
        "band": names.tolist(),
        **{name: [float(f"{value:.7g}") for value in values] for name, values in columns.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", type=Path, help="the folder that holds saltshaker/")
    parser.add_argument("--write", action="store_true", help="replace the tests' reference")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        made_up_salt3plus(10 if arguments.write else 1).write_folder(folder := Path(name))
        source, rng = saltshaker_source(arguments.packages, folder), np.random.default_rng(0)
        reference = [saltshaker_numbers(source, truth, rng) for truth in SUPERNOVAE]
        for quantity, difference in differences(folder, reference).items():
            print(f"{quantity:32} {difference:.2g}")
    if arguments.write:
        REFERENCE.write_text("[\n" + ",\n".join(map(json.dumps, reference)) + "\n]\n")


if __name__ == "__main__":
    main()
