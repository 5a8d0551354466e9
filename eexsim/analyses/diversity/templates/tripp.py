"""The Tripp estimator with x2 and a mass step (Kenworthy et al. 2025, eqs. 4 and 5).

mu = m_B + alpha x1 + alpha2 x2 - beta c - gamma theta - M, where theta is +1/2 in massive hosts,
-1/2 in the others and 0 without a mass.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from eexsim.analyses.diversity.templates.likelihood import Maximum, maximise

# Each light-curve parameter's coefficient, its sign in mu, and a first guess.
_TERMS = {"x1": ("alpha", 1, 0.14), "x2": ("alpha2", 1, 0.0), "c": ("beta", -1, 3.0)}


@dataclass(frozen=True, eq=False)
class TrippSample:
    """What the estimator needs of n supernovae.

    Attributes:
        parameters: `x1`, `c` and perhaps `x2`.
        values: (n, 1 + parameters): m_B - mu(z), then the parameters.
        covariance: Of `values`, from the light-curve fit.
        other_variance: From peculiar velocities, redshift errors and lensing.
        step: theta, or None to fit no mass step.
    """

    parameters: tuple[str, ...]
    values: np.ndarray
    covariance: np.ndarray
    other_variance: np.ndarray
    step: np.ndarray | None = None

    def take(self, mask: np.ndarray) -> TrippSample:
        """The supernovae where `mask` holds."""
        arrays = (self.values[mask], self.covariance[mask], self.other_variance[mask])
        return TrippSample(self.parameters, *arrays, None if self.step is None else self.step[mask])

    def slopes(self, p: dict[str, float]) -> np.ndarray:
        """d mu / d `values`."""
        return np.array([1.0, *(_TERMS[name][1] * p[_TERMS[name][0]] for name in self.parameters)])

    def residuals(self, p: dict[str, float]) -> tuple[np.ndarray, np.ndarray]:
        """Hubble residuals in magnitudes, and their variances."""
        slopes = self.slopes(p)
        residual = self.values @ slopes - p["abs_mag"]
        if self.step is not None:
            residual -= p["gamma"] * self.step
        variance = self.covariance @ slopes @ slopes + self.other_variance + p["sigma_int"] ** 2
        return residual, variance

    def without_priors(self, widths: Mapping[str, float]) -> TrippSample:
        """The sample as if fitted without zero-centred Gaussian priors of these `widths`."""
        prior = np.diag([0.0, *(widths.get(name, np.inf) ** -2 for name in self.parameters)])
        pull = self.covariance @ prior
        undo = np.linalg.inv(np.eye(len(prior)) - (1 - 1e-6) * pull)  # finite without any data
        values = np.einsum("nij,nj->ni", undo, self.values)
        return replace(self, values=values, covariance=undo @ self.covariance)

    def population(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and covariance of the true parameters, by expectation-maximisation."""
        seen, noise = self.values[:, 1:], self.covariance[:, 1:, 1:]
        mean, spread = np.median(seen, axis=0), np.diag(seen.var(axis=0) + 1e-8)
        for _ in range(100):
            gain = spread @ np.linalg.inv(spread + noise)
            true = mean + np.einsum("nij,nj->ni", gain, seen - mean)
            mean = true.mean(axis=0)
            spread = np.cov(true.T, bias=True) + (spread - gain @ spread).mean(axis=0)
        return mean, spread

    def deconvolved(self) -> TrippSample:
        """The expected true values given the measured parameters, and their covariance.

        Noise in c widens its distribution and so flattens the fitted beta. Regressing on these
        expectations under a Gaussian population removes that dilution.
        """
        mean, spread = self.population()
        gain = self.covariance[:, :, 1:] @ np.linalg.inv(spread + self.covariance[:, 1:, 1:])
        values = self.values - np.einsum("nij,nj->ni", gain, self.values[:, 1:] - mean)
        covariance = self.covariance - gain @ self.covariance[:, 1:, :]
        return replace(self, values=values, covariance=covariance)


def fit_tripp(sample: TrippSample) -> Maximum:
    """Maximise the Gaussian likelihood of the Hubble residuals."""
    error = 0.2 / np.sqrt(len(sample.values))
    start = {"abs_mag": (float(np.median(sample.values[:, 0])), error)}
    for name, column in zip(sample.parameters, sample.values[:, 1:].T, strict=True):
        start[_TERMS[name][0]] = _TERMS[name][2], error / max(column.std(), 0.01)
    if sample.step is not None:
        start["gamma"] = 0.0, 2 * error
    start["sigma_int"] = 0.12, error

    def log_likelihood(p: dict[str, float]) -> np.ndarray:
        residual, variance = sample.residuals(p)
        return -0.5 * (residual**2 / variance + np.log(2 * np.pi * variance))

    return maximise(log_likelihood, start, widths=("sigma_int",))
