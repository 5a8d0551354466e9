"""An early excess from circumstellar matter: the cooling blackbody of `models/envelope.py`.

Its luminosity is absolute, so the host's dust dims it as it dims the supernova beneath.

The model supposes compact matter, so near 1e14 cm the flash is too early and too bright.
"""

from __future__ import annotations

import functools

import numpy as np

from eexsim.models.blackbody import blackbody
from eexsim.models.envelope import TEMPERATURES, envelope_light
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.sed import WAVE, WAVE_EDGES, SedCube
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.dust import extinction_per_ebv
from eexsim.simulate.placement import Columns
from eexsim.simulate.settings import CircumstellarExcess
from eexsim.simulate.sources import Sampling, at_rest, log_uniform

FAMILY = "circumstellar"
TRUTH_COLUMNS = ("true_envelope_mass", "true_envelope_radius", "true_envelope_ebv")
DAYS = np.union1d(np.geomspace(0.02, EARLY_DAYS, 80), [1.0, 3.0])  # on which its height is sought

_LUMINOSITY = 1e42  # erg/s of the tabulated spectra


def draw_envelopes(rng: np.random.Generator, n: int, matter: CircumstellarExcess) -> Columns:
    """The masses and radii of `n` envelopes."""
    return {
        "true_envelope_mass": log_uniform(rng, *matter.mass, n),
        "true_envelope_radius": log_uniform(rng, *matter.radius, n),
    }


@functools.cache
def _blackbodies() -> SedCube:
    """One series whose phase is ln T, so that each epoch may have its own temperature."""
    temperatures = np.geomspace(0.99 * TEMPERATURES[0], 1.01 * TEMPERATURES[1], 600)
    flux = blackbody(np.full(len(temperatures), _LUMINOSITY), temperatures)
    return SedCube(np.log(temperatures), flux[None].astype(np.float32), WAVE_EDGES[None, [0, -1]])


def flash_flux(truth: Columns, sampling: Sampling, host_rv: float) -> np.ndarray:
    """The envelopes' observed flux in microjansky."""
    dilation = sampling.per_row(1 + truth["z"])
    days = (sampling.mjd - sampling.per_row(truth["t_exp"])) / dilation
    mass, radius = (sampling.per_row(truth[f"true_envelope_{x}"]) for x in ("mass", "radius"))
    luminosity, temperature = (x[:, 0] for x in envelope_light(days[:, None], mass, radius))
    tabulated = observed_flux(
        _blackbodies(),
        rows=np.zeros(len(truth["z"]), dtype=int),
        amplitudes=10 ** (-0.4 * truth["true_mu"]),
        z=truth["z"],
        t_ref=0.0,
        mwebv=truth["mwebv"],
        tints=[(truth["true_envelope_ebv"], extinction_per_ebv(WAVE, host_rv))],
        **sampling._replace(mjd=np.log(temperature) * dilation)._asdict(),
    )
    return np.asarray(tabulated * luminosity / _LUMINOSITY)


def early_g_flux(envelopes: Columns, host_rv: float) -> np.ndarray:
    """(envelopes, `DAYS`) rest-frame g flux at 10 pc."""
    n = len(envelopes["true_envelope_mass"])
    sampling = Sampling.regular(np.tile(DAYS, (n, 1)))
    return flash_flux(envelopes | at_rest(n), sampling, host_rv).reshape(n, len(DAYS))
