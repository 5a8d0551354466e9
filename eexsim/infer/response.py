"""What becomes of a supernova of each group, with the campaign's Monte Carlo error."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.infer.outcomes import Outcome, tally
from eexsim.infer.trials import Trials

REPLICATES = 400


@dataclass(frozen=True)
class Response:
    """P(analysed, and in category c | group k): that is a_k p_kc.

    `central` has shape (groups, categories) and `replicates` (groups, replicates, categories).
    """

    groups: pd.DataFrame
    central: np.ndarray
    replicates: np.ndarray

    @classmethod
    def measure(cls, trials: Trials, outcome: Outcome, seed: int = 0) -> Response:
        """By a Bayesian bootstrap on two levels.

        First every model gets an exponential weight: a grid of 18 models says little about its
        family however often each is injected. Then every total gets the gamma noise of its
        effective count, with one trial of prior spread over the categories.
        """
        totals = tally(outcome, trials.table, trials.model, len(trials.lost), trials.weight)
        totals = np.column_stack([totals, trials.lost])
        prior = np.append(np.full(outcome.size, 1 / outcome.size), 0.5)
        central = np.empty((len(trials.groups), outcome.size))
        replicates = np.empty((len(trials.groups), REPLICATES, outcome.size))
        for group, unit in enumerate(trials.unit()):
            rng = np.random.default_rng([seed, group])
            counts = totals[trials.model_group == group] / unit
            luck = rng.standard_exponential((REPLICATES, len(counts)))
            drawn = rng.standard_gamma(luck / luck.mean(axis=1, keepdims=True) @ counts + prior)
            central[group] = counts.sum(axis=0)[:-1] / counts.sum()
            replicates[group] = drawn[:, :-1] / drawn.sum(axis=1, keepdims=True)
        return cls(trials.groups, central, replicates)

    @property
    def has_excess(self) -> np.ndarray:
        """Per group."""
        return self.groups["has_excess"].to_numpy(dtype=bool)

    def class_shares(self) -> np.ndarray:
        """The family weights of the smooth and of the excess class, shape (2, groups)."""
        return np.stack([~self.has_excess, self.has_excess]) * self.groups["share"].to_numpy()

    def by_class(self) -> Response:
        """The two classes, each at the campaign's family weights."""
        shares = self.class_shares()
        present = shares.any(axis=1)
        injected = (shares > 0) @ self.groups["injected"].to_numpy()
        classes = {"family": "all", "has_excess": [False, True], "injected": injected, "share": 1.0}
        return Response(
            pd.DataFrame(classes)[present].reset_index(drop=True),
            shares[present] @ self.central,
            np.tensordot(shares[present], self.replicates, 1),
        )
