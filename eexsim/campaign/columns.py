"""Tables that come in pieces: their common column types, and those types in HDF5."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa

NAME_BYTES = 16

Types = dict[str, Any]


class CommonTypes:
    """Column types that hold every piece seen, whatever their order and grouping."""

    def __init__(self) -> None:
        self._types: Types = {}
        self._in_every_piece: set[str] | None = None

    def see(self, piece: pd.DataFrame) -> None:
        """Widen the types to hold `piece`."""
        names = piece.columns.tolist()
        self._in_every_piece = {*names} & (self._in_every_piece or {*names})
        for name, dtype in zip(names, piece.dtypes, strict=True):
            known = name in self._types
            self._types[name] = _wider(self._types[name], dtype) if known else _plain(dtype)

    def result(self) -> Types:
        """By column. One that some piece lacks can hold missing values."""
        complete = self._in_every_piece or ()
        return {k: v if k in complete else _nullable(v) for k, v in self._types.items()}


def common_types(pieces: Iterable[pd.DataFrame]) -> Types:
    """Column types that hold all of `pieces`."""
    types = CommonTypes()
    for piece in pieces:
        types.see(piece)
    return types.result()


def _plain(dtype: Any) -> Any:
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.CategoricalDtype([str(name) for name in dtype.categories], dtype.ordered)
    return dtype


def _same(one: Any, other: Any) -> bool:
    """Stricter than pandas, to which the order of categories, and so their codes, is nothing."""
    if isinstance(one, pd.CategoricalDtype) and isinstance(other, pd.CategoricalDtype):
        return one.categories.equals(other.categories)
    return bool(one == other)


def _wider(one: Any, other: Any) -> Any:
    if _same(one, other):
        return one
    categories = [t.categories for t in (one, other) if isinstance(t, pd.CategoricalDtype)]
    if categories:
        return pd.CategoricalDtype(sorted({str(name) for names in categories for name in names}))
    return pd.concat([pd.Series([], dtype=one), pd.Series([], dtype=other)]).dtype


def _nullable(dtype: Any) -> Any:
    if isinstance(dtype, np.dtype) and dtype.kind in "biu":
        return pd.BooleanDtype() if dtype.kind == "b" else np.dtype(float)
    return dtype


def concatenate(pieces: Sequence[pd.DataFrame], types: Types | None = None) -> pd.DataFrame:
    """One table with `types`, by default the pieces' common ones."""
    types = types or common_types(pieces)
    conformed = []
    for piece in pieces:
        if piece.columns.tolist() != list(types):
            piece = piece.reindex(columns=list(types))
        pairs = zip(types.items(), piece.dtypes, strict=True)
        changes = {k: _cast(piece[k], new) for (k, new), old in pairs if not _same(old, new)}
        conformed.append(piece.assign(**changes) if changes else piece)
    table = pd.concat(conformed, ignore_index=True)
    for name, dtype in types.items():
        if isinstance(dtype, pd.CategoricalDtype):  # down to the name of its index
            table[name] = pd.Categorical.from_codes(table[name].array.codes, dtype=dtype)
    return table


def _cast(values: pd.Series, dtype: Any) -> pd.Series:
    if isinstance(dtype, pd.CategoricalDtype):
        named = values.astype("category").cat.rename_categories(str)
        return named.cat.set_categories(dtype.categories, dtype.ordered)
    return values.astype(dtype)


def create_columns(file: h5py.File, types: Types, n: int) -> None:
    """Empty datasets `table/NAME`; text other than `name` is codes into `categories/NAME`."""
    table, categories = (
        file.create_group("table", track_order=True),
        file.create_group("categories"),
    )
    for name, dtype in types.items():
        stored = _encode(pd.Series([], dtype=dtype, name=name)).dtype
        table.create_dataset(name, (n,), stored).attrs["dtype"] = (
            "text" if name == "name" else str(dtype)
        )
        if isinstance(dtype, pd.CategoricalDtype):
            texts = np.array([str(text) for text in dtype.categories], dtype=object)
            categories.create_dataset(name, data=texts, dtype=h5py.string_dtype())
            categories[name].attrs["ordered"] = bool(dtype.ordered)


def write_rows(file: h5py.File, start: int, table: pd.DataFrame) -> None:
    """Fill rows from `start` of the datasets that `create_columns` made."""
    for name, values in table.items():
        file["table"][name][start : start + len(table)] = _encode(values)


def _encode(values: pd.Series) -> np.ndarray:
    if values.name == "name":
        return values.to_numpy(dtype=object).astype(f"S{NAME_BYTES}")
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array.codes
    if isinstance(values.dtype, pd.BooleanDtype):
        return values.to_numpy(dtype=np.int8, na_value=-1)
    if isinstance(values.dtype, np.dtype):
        return values.to_numpy()
    return values.to_numpy(dtype=float, na_value=np.nan)


def read_rows(file: h5py.File, names: Iterable[str], rows: slice | np.ndarray) -> pd.DataFrame:
    """Columns `names` at a slice or at increasing positions, with the types they were given."""
    return pd.DataFrame({name: _decode(file, name, rows) for name in names}, copy=False)


def _decode(file: h5py.File, name: str, rows: slice | np.ndarray) -> Any:
    dataset = file["table"][name]
    values, dtype = dataset[rows], dataset.attrs["dtype"]
    if dtype == "text":
        return pa.array(values, pa.binary()).cast(pa.string()).to_pandas()
    if dtype == "category":
        texts = file["categories"][name]
        return pd.Categorical.from_codes(
            values, list(texts.asstr()[:]), bool(texts.attrs["ordered"])
        )
    if dtype == "boolean":
        return pd.arrays.BooleanArray(values > 0, values < 0)
    return values if dtype == str(values.dtype) else pd.array(values, dtype=dtype)
