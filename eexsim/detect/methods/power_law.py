"""Data above a power law fitted outside the window (Müller-Bravo et al. 2026, section 3.3)."""

from __future__ import annotations

import numpy as np

from eexsim.detect.power_law.data import power_law, rise_curves
from eexsim.detect.power_law.kernel import posterior_medians
from eexsim.detect.power_law.sampler import sample_posterior
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict, first_obstacle, judge_pulls, too_few_nights

# Days. A median first light before this means that the data leave it open; the parameters' separate
# medians then give a curve that fits nothing, and would flag at random.
_LONGEST_RISE = 30.0


def detect_power_law(sample: Sample, settings: DetectorSettings) -> Verdict:
    """The simple law, fitted up to a share of the peak flux."""
    last_phase = sample.phase_at(settings.pl.peak_share)[sample.nightly.owner]
    rows = sample.rise(settings) & (sample.phase <= last_phase)
    return _detect(sample, settings, "pl", settings.pl.window, rows)


def detect_modified_power_law(sample: Sample, settings: DetectorSettings) -> Verdict:
    """The law with a running index (Vallely et al. 2021), fitted up to maximum."""
    return _detect(sample, settings, "mpl", settings.mpl.window, sample.rise(settings))


def _detect(
    sample: Sample, settings: DetectorSettings, method: str, window: float, rows: np.ndarray
) -> Verdict:
    nightly, curved = sample.nightly, method == "mpl"
    rows = rows & ~sample.window(window)

    # A band needs a detection for each of its own parameters, and t_fl needs one more in any band.
    per_band = 2 + curved
    detected = rows & (sample.age > 0) & (nightly.snr >= settings.first_detection.snr)
    spare = nightly.count_by_band(detected) - per_band
    constrained = (spare[np.arange(len(sample)), sample.search_band] >= 0) & (spare > 0).any(axis=1)
    reason = first_obstacle(
        (too_few_nights(sample, window, settings), Reason.few_nights),
        (~constrained | ~(sample.peak_flux > 0), Reason.few_points),
    )
    fitted = reason == Reason.no_excess
    curves = rise_curves(
        sample, rows & ((spare >= 0) & fitted[:, None])[nightly.owner, nightly.band]
    )

    columns, chains = {}, {}
    if settings.posterior.estimator == "fast":
        medians = posterior_medians(*curves, curved)
    else:
        medians, lengths = np.full((len(sample), 4), np.nan), np.full(len(sample), np.nan)
        for i in np.flatnonzero(fitted).tolist():
            chain = chains[i] = sample_posterior(curves, i, curved, settings.posterior)
            medians[i], lengths[i] = chain.medians, chain.length
        columns[f"{method}_chain_length"] = lengths

    def curve(owner: np.ndarray, mjd: np.ndarray) -> np.ndarray:
        age = (mjd - sample.t_fd[owner]) / (1 + nightly.z[owner])
        return sample.peak_flux[owner] * power_law(age, *medians[owner].T)

    t_fl = sample.t_fd + medians[:, 0] * (1 + nightly.z)
    unbounded = (sample.fit["t0"] - t_fl) / (1 + nightly.z) > _LONGEST_RISE
    reason = np.where(unbounded, Reason.few_points, reason)
    reason, pull = judge_pulls(sample, curve, window, reason, settings)
    columns |= {
        f"pull_{method}": pull,
        f"{method}_t_fl": t_fl,
        f"{method}_amplitude": sample.peak_flux * np.exp(medians[:, 1]),
        f"{method}_alpha": medians[:, 2],
    }
    if curved:
        columns["mpl_beta"] = medians[:, 3]
    return Verdict(reason, curve, columns, {"chains": chains})
