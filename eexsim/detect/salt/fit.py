"""SALT parameters of a batch, fitted or taken from a catalogue."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.salt import kernel as salt_kernel
from eexsim.detect.settings import SaltFitSettings
from eexsim.models.salt import PHASE_STEP, SaltModel
from eexsim.models.synthesis import throughputs

PARAMETERS = ("t0", "x0", "c", "x1", "x2")  # in the kernel's order
_COVARIANCE_ORDER = ("t0", "x0", "x1", "x2", "c")  # in that of DR2's column names
_MIN_DETECTIONS, _DETECTION_SNR = 2, 5.0  # fainter light curves would be fits to noise


@dataclass(frozen=True, eq=False)
class SaltFit:
    """Per supernova, NaN where there is no fit. The columns of `values` are `PARAMETERS`."""

    model: SaltModel
    values: np.ndarray
    covariance: np.ndarray
    chi2: np.ndarray
    ndof: np.ndarray

    def __getitem__(self, parameter: str) -> np.ndarray:
        return self.values[:, PARAMETERS.index(parameter)]

    def take(self, indices: np.ndarray) -> SaltFit:
        """The supernovae at `indices`."""
        arrays = self.values, self.covariance, self.chi2, self.ndof
        return SaltFit(self.model, *(array[indices] for array in arrays))

    def flux(
        self, nightly: NightlyMeans, owner: np.ndarray, mjd: np.ndarray, band: np.ndarray
    ) -> np.ndarray:
        """The model, corrected for dust as the data are, at epochs sorted by `owner`."""
        observed = self.model.flux(
            t0=self["t0"],
            x0=self["x0"],
            x1=self["x1"],
            x2=self["x2"],
            c=self["c"],
            z=nightly.z,
            mwebv=nightly.mwebv,
            offsets=np.searchsorted(owner, np.arange(len(nightly) + 1)),
            mjd=mjd,
            band=band,
            bands=nightly.bands,
            edition=nightly.edition,
        )
        return observed / nightly.transmission[owner, band]

    def columns(self) -> dict[str, np.ndarray]:
        """The fit as table columns, with the rest-frame B magnitude at maximum."""
        index = PARAMETERS.index
        columns = {name: self[name] for name in _COVARIANCE_ORDER}
        for name in _COVARIANCE_ORDER:
            columns[f"{name}_err"] = np.sqrt(self.covariance[:, index(name), index(name)])
        for a, b in itertools.combinations(_COVARIANCE_ORDER, 2):
            columns[f"cov_{a}_{b}"] = self.covariance[:, index(a), index(b)]
        peak = self.model.peak_magnitude(self["x0"], self["x1"], self["c"], self["x2"])
        return {**columns, "chi2": self.chi2, "ndof": self.ndof, "peak_mag": peak}


def usable_bands(nightly: NightlyMeans, model: SaltModel, settings: SaltFitSettings) -> np.ndarray:
    """(supernovae, bands) whether a band is in the fitted range and inside the model's."""
    limits = throughputs(nightly.bands, nightly.edition).limits / (1 + nightly.z[:, None, None])
    low, high = model.seds.wave_range[0]
    covered = (low <= limits[..., 0]) & (limits[..., 1] <= high)
    return covered & nightly.bands_within(settings.wavelengths)


def fit_salt(nightly: NightlyMeans, model: SaltModel, settings: SaltFitSettings) -> SaltFit:
    """Least-squares fits that start from the data alone. Upper limits are left out.

    A tail that no stretch describes, from interaction or a drifting background, drives x1 to its
    bound and t0 days away from the peak. Such a fit gives way to one of the peak alone.
    """
    fit = _fit_phases(nightly, model, settings)
    low, high = settings.x1_bounds
    stuck = np.flatnonzero((fit["x1"] <= low) | (fit["x1"] >= high))
    if len(stuck) and settings.phases[0] < settings.fallback_phase < settings.phases[1]:
        shorter = settings.replace({"phases": (settings.phases[0], settings.fallback_phase)})
        peak = _fit_phases(nightly.take(stuck), model, shorter)
        x1 = PARAMETERS.index("x1")
        sound = (low < peak["x1"]) & (peak["x1"] < high) & (peak.covariance[:, x1, x1] < 1)
        for name in ("values", "covariance", "chi2", "ndof"):
            getattr(fit, name)[stuck[sound]] = getattr(peak, name)[sound]
    return fit


def _fit_phases(nightly: NightlyMeans, model: SaltModel, settings: SaltFitSettings) -> SaltFit:
    if model.n_components > 3:
        raise EexsimError(f"{model.name} has {model.n_components} components; at most 3 are fitted")
    rows = usable_bands(nightly, model, settings)[nightly.owner, nightly.band] & ~nightly.is_limit
    bright = nightly.count(rows & (nightly.snr >= _DETECTION_SNR)) >= _MIN_DETECTIONS
    data = nightly.keep_rows(rows & bright[nightly.owner])
    origin = np.floor(data.smallest(data.mjd, np.isfinite(data.mjd)))
    limits = _constraints(settings, size=model.n_components + 2)
    fitted, covariance, chi2, n_fitted = salt_kernel.fit_batch(
        # SALT3+ is defined not to be negative (Kenworthy et al. 2025, eq. 1).
        _template(model, clipped=model.n_components == 3 and data.edition >= 3),
        limits,
        throughputs(data.bands, data.edition),
        data.offsets,
        data.days_since(origin),
        data.band,
        data.flux,
        data.fluxerr,
        data.z,
        data.mwebv,
        data.transmission,
        data.rest_wavelength,
    )
    size = fitted.shape[1]
    values = np.pad(fitted, [(0, 0), (0, len(PARAMETERS) - size)])
    covariance = np.pad(covariance, [(0, 0), *2 * [(0, len(PARAMETERS) - size)]])
    values[:, 0], values[:, 1] = origin + values[:, 0] * (1 + data.z), np.exp(values[:, 1])
    jacobian = np.ones_like(values)
    jacobian[:, 0], jacobian[:, 1] = 1 + data.z, values[:, 1]
    covariance *= jacobian[:, :, None] * jacobian[:, None, :]
    # A parameter on a bound, or the colour of a single band, was held and not measured.
    held = np.zeros(values.shape, dtype=bool)
    held[:, :size] = (fitted <= limits.lower) | (fitted >= limits.upper)
    held[:, PARAMETERS.index("c")] |= np.count_nonzero(data.count_by_band(data.band >= 0), 1) == 1
    covariance[held[:, :, None] | held[:, None, :]] = np.nan
    failed = np.isnan(chi2)
    values[failed], covariance[failed] = np.nan, np.nan
    return SaltFit(model, values, covariance, chi2, np.where(failed, np.nan, n_fitted - size))


def catalog_salt(meta: pd.DataFrame, model: SaltModel) -> SaltFit:
    """The catalogue's parameters as a fit without errors."""
    names = [f"catalog_{name}" for name in PARAMETERS[:4]]
    if missing := [name.removeprefix("catalog_") for name in names if name not in meta]:
        raise EexsimError(
            f'detector.salt_fit.source = "catalog" needs a catalogue with {", ".join(missing)}'
        )
    values = np.pad(meta[names].to_numpy(dtype=float, na_value=np.nan), [(0, 0), (0, 1)])
    values[~(np.isfinite(values).all(axis=1) & (values[:, 1] > 0))] = np.nan
    unknown = np.full(len(meta), np.nan)
    return SaltFit(
        model, values, np.full((*values.shape, values.shape[1]), np.nan), unknown, unknown
    )


@functools.lru_cache(maxsize=4)
def _template(model: SaltModel, clipped: bool) -> salt_kernel.Template:
    return salt_kernel.Template(
        first_phase=float(model.seds.phase[0]),
        phase_step=PHASE_STEP,
        seds=model.seds.flux,
        steps=salt_kernel.phase_steps(model.seds.flux),
        daily=model.seds.flux[0, :: round(1 / PHASE_STEP)].T.copy(),
        colour_law=model.colour_law,
        covariance=model.covariance,
        relative_covariance=model.kind == "salt2",
        colour_dispersion=model.colour_dispersion,
        clipped=clipped,
    )


def _constraints(settings: SaltFitSettings, size: int) -> salt_kernel.Constraints:
    free = (-np.inf, np.inf)
    bounds = np.array([free, free, settings.c_bounds, settings.x1_bounds, settings.x1_bounds])
    widths = None, None, settings.c_prior, settings.x1_prior, settings.x2_prior
    return salt_kernel.Constraints(
        first_phase=settings.phases[0],
        last_phase=settings.phases[1],
        model_covariance=settings.model_covariance,
        lower=bounds[:size, 0].copy(),
        upper=bounds[:size, 1].copy(),
        prior=np.array([width**-2 if width else 0.0 for width in widths[:size]]),
    )
