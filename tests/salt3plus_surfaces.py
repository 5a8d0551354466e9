"""A made-up SALT3+ model: SALT3's M0 and M1 on a coarse grid, with an analytic M2 and errors."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.fitted import fit_sample
from eexsim.analyses.diversity.templates.model_errors import salt3_errors
from eexsim.analyses.diversity.templates.surfaces import normalised, with_second_component
from eexsim.detect.settings import DetectorSettings
from eexsim.models.salt import read_salt_files
from eexsim.models.salt_files import Surface, covariance_stem
from eexsim.photometry.lightcurves import LightCurves

REFERENCE = Path(__file__).parent / "analyses" / "diversity" / "saltshaker_reference.json"


def coarse_salt3(every=10):
    """SALT3 at every tenth wavelength, so that its files are quick to write and read."""
    files = read_salt_files("salt3")
    surfaces = {
        stem: Surface(phase, wave[::every], values[:, ::every])
        for stem, (phase, wave, values) in files.surfaces.items()
    }
    return replace(files, surfaces=surfaces)


def made_up_salt3plus(every=10):
    """M2 raises the red shoulder at +22 d and tilts the colour on the rise, by about 10%."""
    files = coarse_salt3(every)
    phase, wave, m0 = files.surfaces["template_0"]
    p, red = phase[:, None], np.tanh((wave - 5200) / 1500)
    change = 0.1 * (0.6 + red) * np.exp(-(((p - 22) / 9) ** 2))
    change -= 0.06 * red * np.exp(-(((p + 8) / 6) ** 2))
    files = with_second_component(files, normalised(files, m0 * change)[0])

    # Every covariance differs from the others, so that a mix-up of the files shows.
    envelope = m0.max() * (0.15 + np.exp(-((p / 18) ** 2))) * np.exp(-wave / 3000)
    sigma = [0.03 * envelope, 0.01 * envelope * (1 + p / 100), 0.02 * envelope * (1 + red / 2)]
    correlation = np.array([[1, 0.3, -0.5], [0.3, 1, 0.2], [-0.5, 0.2, 1]])
    errors = {
        covariance_stem("salt3", i, j): Surface(
            phase, wave, correlation[i, j] * sigma[i] * sigma[j]
        )
        for i, j in itertools.combinations_with_replacement(range(3), 2)
    }
    return replace(files, surfaces=files.surfaces | errors)


def differences(folder, reference):
    """The largest differences from the numbers of scripts/compare_salt3plus.py."""
    truth, fit, errors = (
        pd.DataFrame([sn[k] for sn in reference]) for k in ("truth", "fit", "errors")
    )
    columns = ["mjd", "band", "flux", "fluxerr", "model", "model_sigma", "colour_scatter"]
    rows = pd.concat(
        pd.DataFrame(sn, columns=columns).assign(owner=i) for i, sn in enumerate(reference)
    )
    rows = rows.sort_values(["owner", "mjd", "band"])
    meta = truth[["z"]].assign(name=truth.index.astype(str), mwebv=0.0)
    lightcurves = LightCurves.from_rows(meta, rows["owner"], *(rows[name] for name in columns[:4]))
    plain = {"error_floors": {}, "default_error_floor": 0, "salt_fit.x2_prior": 1e3}
    ours = fit_sample(
        lightcurves, DetectorSettings().replace(plain | {"salt_fit.model": str(folder)})
    )
    at_truth = replace(ours, fits=truth)
    variance, scatter = salt3_errors(at_truth)
    ratios = {
        "flux, relative": at_truth.flux() / rows["model"],
        "model error, relative": np.sqrt(variance) / rows["model_sigma"],
        "colour scatter, relative": scatter / rows["colour_scatter"],
        "fitted errors, relative": ours.fits[errors.columns + "_err"].to_numpy()
        / errors.to_numpy(),
    }
    shifts = (ours.fits[fit.columns] - fit) / errors
    found = {name: np.abs(np.asarray(ratio) - 1).max() for name, ratio in ratios.items()}
    return found | {"fitted parameters, in sigma": np.abs(shifts.to_numpy()).max()}
