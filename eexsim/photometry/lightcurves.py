"""`LightCurves`: the one batch format for real and injected supernovae."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.core.errors import EexsimError, first_few
from eexsim.core.notebook import bullet_list
from eexsim.core.tabular.reading import Reading
from eexsim.photometry.bands import LATEST_EDITION

ZERO_POINT = 23.9  # AB magnitude of unit flux: fluxes are in microjansky
NO_CHIP = -1
CHIPS_PER_FIELD = 1000  # chip = field * CHIPS_PER_FIELD + quadrant

_HUGE = 1e60
_ROW_ARRAYS = ("mjd", "band", "flux", "fluxerr", "is_limit", "chip", "source")
_META_DEFAULTS = {"z": np.nan, "ra": np.nan, "dec": np.nan, "mwebv": np.nan, "problem": ""}


def magnitude_to_flux(magnitude: ArrayLike) -> np.ndarray:
    """AB magnitudes to microjansky."""
    return 10 ** (-0.4 * (np.asarray(magnitude, dtype=float) - ZERO_POINT))


def flux_to_magnitude(flux: ArrayLike) -> np.ndarray:
    """Microjansky to AB magnitudes; NaN where the flux is not positive."""
    flux = np.asarray(flux, dtype=float)
    return ZERO_POINT - 2.5 * np.log10(np.where(flux > 0, flux, np.nan))


def is_measurement(flux: np.ndarray, fluxerr: np.ndarray) -> np.ndarray:
    """Where a flux and its error are numbers that can be squared and divided by."""
    return (np.abs(flux) < _HUGE) & (fluxerr < _HUGE) & (fluxerr > 1 / _HUGE)


def complete_meta(meta: pd.DataFrame) -> pd.DataFrame:
    """`meta` with a fresh index and every standard column."""
    missing = {name: value for name, value in _META_DEFAULTS.items() if name not in meta}
    return meta.reset_index(drop=True).assign(**missing)


def rows_of(offsets: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat rows that belong to the supernovae `indices`, and their new offsets."""
    counts = np.diff(offsets)[indices]
    new_offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
    shift = np.repeat(offsets[:-1][indices] - new_offsets[:-1], counts)
    return np.arange(new_offsets[-1]) + shift, new_offsets


class Source(NamedTuple):
    """A file, or one telescope in a file: rows that share a calibration.

    Unless `calibrated`, their fluxes are in arbitrary units.
    """

    name: str = ""
    calibrated: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class LightCurves:
    """Photometry of many supernovae as flat arrays.

    Supernova `i` owns the rows `offsets[i]:offsets[i + 1]`, sorted by time, and may own none.

    Attributes:
        meta: One row per supernova: `name, z, ra, dec, mwebv` (NaN if unknown; `mwebv` is already
            rescaled), `problem` (why it could not be read, else empty) and any catalogue columns.
        bands: Band names that `get_band` knows; `band` holds int16 indices into them.
        mjd, flux, fluxerr: float64. Fluxes are in microjansky, as observed: no dust correction
            and no error floor.
        is_limit: Rows that are only an upper limit, with zero flux and the 1-sigma noise.
        chip: int32 field and quadrant of each exposure, or `NO_CHIP`.
        warnings: Caveats from reading that concern the whole batch.
        sources: Where rows came from; `source` holds int32 indices into them. By default there
            is one, which is calibrated.
        readings: How the files were read: what each column became, and which went unused.
        edition: Of the bands' curves. Only a stored campaign's light curves have an older one.
    """

    meta: pd.DataFrame
    bands: tuple[str, ...]
    offsets: np.ndarray
    mjd: np.ndarray
    band: np.ndarray
    flux: np.ndarray
    fluxerr: np.ndarray
    is_limit: np.ndarray
    chip: np.ndarray
    warnings: tuple[str, ...] = field(default=())
    source: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    sources: tuple[Source, ...] = (Source(),)
    readings: tuple[Reading, ...] = ()
    edition: int = LATEST_EDITION

    def __post_init__(self) -> None:
        if len(self.source) != len(self.mjd):
            if len(self.sources) > 1:
                raise EexsimError("`source` must say for every row which of `sources` it is from")
            object.__setattr__(self, "source", np.zeros(len(self.mjd), np.int32))

    @classmethod
    def from_rows(
        cls,
        meta: pd.DataFrame,
        owner: ArrayLike,
        mjd: ArrayLike,
        band: ArrayLike,
        flux: ArrayLike,
        fluxerr: ArrayLike,
        is_limit: ArrayLike = False,
        chip: ArrayLike = NO_CHIP,
        source: ArrayLike = 0,
        sources: Sequence[Source] = (Source(),),
    ) -> LightCurves:
        """Build a batch from rows in any order; `owner` indexes `meta`, and `band` holds names."""
        mjd = np.asarray(mjd, dtype=np.float64)
        owner = np.broadcast_to(np.asarray(owner, dtype=np.int64), mjd.shape)
        codes, names = pd.factorize(np.broadcast_to(np.asarray(band, object), mjd.shape), sort=True)
        order = np.lexsort((codes, mjd, owner))

        def column(values: ArrayLike, dtype: type) -> np.ndarray:
            return np.broadcast_to(np.asarray(values, dtype=dtype), np.shape(mjd))[order]

        batch = cls(
            meta=complete_meta(meta),
            bands=tuple(names),
            offsets=np.searchsorted(owner[order], np.arange(len(meta) + 1)).astype(np.int64),
            mjd=mjd[order],
            band=column(codes, np.int16),
            flux=column(flux, np.float64),
            fluxerr=column(fluxerr, np.float64),
            is_limit=column(is_limit, np.bool_),
            chip=column(chip, np.int32),
            source=column(source, np.int32),
            sources=tuple(sources),
        )
        if ((batch.source < 0) | (batch.source >= len(sources))).any():
            raise EexsimError("some photometry rows are from none of `sources`")
        if batch.offsets[0] != 0 or batch.offsets[-1] != len(mjd):
            raise EexsimError("some photometry rows belong to no supernova in `meta`")
        if not (np.isfinite(batch.mjd) & is_measurement(batch.flux, batch.fluxerr)).all():
            raise EexsimError("times and fluxes must be finite, and flux errors positive")
        return batch

    @classmethod
    def concatenate(cls, batches: Sequence[LightCurves]) -> LightCurves:
        """One batch with the supernovae of all `batches`, in order."""
        bands = tuple(sorted({name for batch in batches for name in batch.bands}))
        arrays = {key: np.concatenate([getattr(b, key) for b in batches]) for key in _ROW_ARRAYS}
        arrays["band"] = np.concatenate(
            [np.array([bands.index(name) for name in b.bands], np.int16)[b.band] for b in batches]
        )
        sources = dict.fromkeys(source for batch in batches for source in batch.sources)
        place = {source: index for index, source in enumerate(sources)}
        arrays["source"] = np.concatenate(
            [np.array([place[source] for source in b.sources], np.int32)[b.source] for b in batches]
        )
        counts = np.concatenate([[0], *(batch.n_points for batch in batches)])
        return cls(
            meta=pd.concat([batch.meta for batch in batches], ignore_index=True),
            bands=bands,
            offsets=np.cumsum(counts).astype(np.int64),
            warnings=tuple(dict.fromkeys(text for batch in batches for text in batch.warnings)),
            sources=tuple(sources),
            readings=tuple(dict.fromkeys(x for batch in batches for x in batch.readings)),
            edition=max(batch.edition for batch in batches),
            **arrays,
        )

    def __len__(self) -> int:
        return len(self.meta)

    def __getitem__(self, name: str) -> LightCurves:
        """The supernova of this name, as a batch of one."""
        if not isinstance(name, str):
            raise TypeError("give a supernova's name; `take` picks by position or by a mask")
        if name not in self:
            raise KeyError(f"no supernova is named {name!r}. There are {first_few(self)}")
        return self.take(np.flatnonzero(self.meta["name"] == name))

    def __iter__(self) -> Iterator[str]:
        """The names, as for a dictionary."""
        return iter(self.meta["name"])

    def __repr__(self) -> str:
        bands = ", ".join(self.bands)
        return f"<LightCurves: {len(self)} supernovae, {len(self.mjd)} points in {bands}>"

    def _repr_html_(self) -> str:
        table = self.meta.assign(n_points=self.n_points).to_html(max_rows=10, max_cols=20)
        notes = bullet_list(self.warnings)
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b></p>{table}{notes}"

    @property
    def n_points(self) -> np.ndarray:
        """Rows per supernova."""
        return np.diff(self.offsets)

    @property
    def owner(self) -> np.ndarray:
        """The supernova index of each row."""
        return np.repeat(np.arange(len(self)), self.n_points)

    @property
    def calibrated(self) -> np.ndarray:
        """Whether each row's flux is in microjansky, by its source and by `meta.calibrated`."""
        by_source = np.array([source.calibrated for source in self.sources], bool)[self.source]
        if "calibrated" not in self.meta:
            return by_source
        return by_source & self.meta["calibrated"].ne(False).to_numpy(bool)[self.owner]

    def on_one_scale(self) -> LightCurves:
        """Without the arbitrarily scaled rows of supernovae that also have calibrated ones."""
        if all(source.calibrated for source in self.sources):
            return self
        calibrated, owner = self.calibrated, self.owner
        has_scale = np.bincount(owner[calibrated], minlength=len(self)) > 0
        return self.keep_rows(calibrated | ~has_scale[owner])

    def take(self, which: ArrayLike) -> LightCurves:
        """The supernovae picked by indices or by a mask."""
        indices = np.atleast_1d(np.arange(len(self))[np.asarray(which)] if np.size(which) else [])
        rows, offsets = rows_of(self.offsets, indices.astype(np.int64))
        return self._with_rows(rows, offsets, self.meta.iloc[indices].reset_index(drop=True))

    def keep_rows(self, mask: np.ndarray) -> LightCurves:
        """The same supernovae with only the rows where `mask` holds."""
        offsets = np.concatenate([[0], np.cumsum(mask)]).astype(np.int64)[self.offsets]
        return self._with_rows(mask, offsets, self.meta)

    def _with_rows(self, rows: np.ndarray, offsets: np.ndarray, meta: pd.DataFrame) -> LightCurves:
        arrays = {key: getattr(self, key)[rows] for key in _ROW_ARRAYS}
        return replace(self, meta=meta, offsets=offsets, **arrays)

    def to_frame(self, sources: bool = False) -> pd.DataFrame:
        """A long table: `name, mjd, band, flux, fluxerr, zp, is_limit, chip`.

        Fluxes are AB in every band. With `sources`, it also has `source`; then, or if any row is
        on an arbitrary scale, it has `calibrated`. `read_lightcurves` reads it back unchanged.
        """
        table = pd.DataFrame(
            {
                "name": self.meta["name"].to_numpy()[self.owner],
                "mjd": self.mjd,
                "band": np.array(self.bands, dtype=object)[self.band],
                "flux": self.flux,
                "fluxerr": self.fluxerr,
                "zp": ZERO_POINT,
                "is_limit": self.is_limit,
                "chip": self.chip,
            }
        )
        if sources:
            names = np.array([source.name for source in self.sources], object)
            table["source"] = names[self.source]
        calibrated = self.calibrated
        return table.assign(calibrated=calibrated) if sources or not calibrated.all() else table
