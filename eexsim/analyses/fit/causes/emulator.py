"""Any quantity of a grid's models, as a smooth function of their parameters."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator
from scipy.special import ndtr

_LOGARITHMIC = ("shell_mass", "burnt_fraction", "clump_mass", "clump_width", "nickel_scale")
_BEYOND = 0.08  # of a parameter's range, so that an interval can hold a model on the grid's edge


class Emulator:
    """Interpolates `values`, a row for each row of `table`, by linear radial functions.

    Smoother kernels do worse on models that are left out, since they amplify the models' noise.

    Models with different values in the column `kind`, such as a shell's product, are interpolated
    apart. Points are unit Gaussian: one coordinate for the kind, and one for each of `columns`.
    """

    def __init__(
        self, table: pd.DataFrame, columns: tuple[str, ...], kind: str, values: np.ndarray
    ) -> None:
        self.columns, self.kind, self._shape = columns, kind, values.shape[1:]
        place = np.column_stack(
            [self._scale(name, table[name].to_numpy(float)) for name in columns]
        )
        self._low, self._span = place.min(axis=0), np.ptp(place, axis=0)
        place, kinds = (place - self._low) / self._span, self._kinds_of(table)
        self.kinds, self._parts = np.unique(kinds), []
        for name in self.kinds:
            # Models that differ only in what is not emulated are averaged.
            nodes, node = np.unique(place[kinds == name], axis=0, return_inverse=True)
            flat = values[kinds == name].reshape(len(node), -1)
            means = np.array([flat[node == k].mean(axis=0) for k in range(len(nodes))])
            self._parts.append(RBFInterpolator(nodes, means, kernel="linear", degree=1))

    def _kinds_of(self, table: pd.DataFrame) -> np.ndarray:
        return np.asarray(table.get(self.kind, pd.Series("", table.index)).fillna(""), dtype=str)

    @staticmethod
    def _scale(name: str, values: np.ndarray) -> np.ndarray:
        return np.log(values) if name in _LOGARITHMIC else values

    def _locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        uniform = ndtr(points)
        kind = np.minimum((uniform[:, 0] * len(self.kinds)).astype(int), len(self.kinds) - 1)
        return kind, uniform[:, 1:] * (1 + 2 * _BEYOND) - _BEYOND

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """What the points stand for. The prior is even over the grid, for masses in their log."""
        kind, place = self._locate(points)
        table = pd.DataFrame(self._low + self._span * place, columns=list(self.columns))
        table = table.apply(
            lambda column: np.exp(column) if column.name in _LOGARITHMIC else column
        )
        return table.assign(**{self.kind: self.kinds[kind]}) if len(self.kinds) > 1 else table

    def at(self, table: pd.DataFrame) -> np.ndarray:
        """The values for rows of parameters."""
        place = np.column_stack(
            [self._scale(name, table[name].to_numpy(float)) for name in self.columns]
        )
        kinds = self._kinds_of(table)
        return self._evaluate(np.searchsorted(self.kinds, kinds), (place - self._low) / self._span)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self._evaluate(*self._locate(points))

    def _evaluate(self, kind: np.ndarray, place: np.ndarray) -> np.ndarray:
        found = np.empty((len(kind), int(np.prod(self._shape))))
        for k in np.unique(kind):
            found[kind == k] = self._parts[k](place[kind == k])
        return found.reshape(len(kind), *self._shape)
