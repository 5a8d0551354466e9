"""Catalogues: one row per supernova, under standard column names.

If several catalogues list a supernova, each value comes from the first that gives it. `t0`, `x0`,
`x1` and `c` become `catalog_t0` and so on, and other columns pass through. Rows without photometry
count as `unreadable`, unless they are over half of the catalogue.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, first_few
from eexsim.core.tabular import find_column, key_of, read_table, to_numbers
from eexsim.core.tabular.columns import JD_MINUS_MJD
from eexsim.core.tabular.reading import Reading
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.facts import MOST_BLUESHIFT, RANGES, fact_column
from eexsim.photometry.readers.formats import hsf
from eexsim.photometry.readers.options import ReadOptions
from eexsim.photometry.readers.sheet import Sheet, to_text
from eexsim.photometry.readers.sources import Inputs, as_frame, host_tables
from eexsim.photometry.readers.transient_types import mentions_type_ia, names_a_type

_TEXT = {"subtype": ("subtype", "sub_type"), "iau_name": ("iau_name", "iauc", "tns_name")}
_NUMBERS = {
    "z_phot": ("z_phot", "photo_z", "phot_z", "z_photo"),
    "catalog_t0": ("catalog_t0", "t0", "peak_mjd", "pkmjd", "t_max"),
    **{f"catalog_{name}": (f"catalog_{name}", name) for name in ("x0", "x1", "c")},
    "host_logmass": ("host_logmass", "hostgal_logmass", "globalmass"),
    "host_colour": ("host_colour", "host_color", "globalrestframe_gz"),
    "local_logmass": ("local_logmass", "localmass"),
    "local_colour": ("local_colour", "local_color", "localrestframe_gz"),
    **{name: (name,) for name in ("lccoverage_flag", "fitquality_flag", "d_dlr")},
}
_TYPE = (
    *("type", "sn_type", "obj_type", "object_type", "transient_type", "tns_type", "spec_type"),
    *("spectral_type", "claimed_type", "classification", "class", "sn_class", "spec_class"),
    "tns_class",
)
# Columns that would be mistaken for eexsim's own results take the prefix `catalog_`.
_RESERVED = re.compile(
    r"(t0|x0|x1|x2|c)_err|cov_.*|flag_.*|x2|chi2|ndof|status|t_fd|n_points|"
    r"source|problem|dropped|n_dropped|name|z|ra|dec|mwebv"
)
_NAMES = (*aliases.NAME, "sn", "id", "index")
_LAST_RESORTS = ("tns_name", "iauid", "event")


@dataclass(frozen=True, eq=False)
class Catalog:
    """One of the catalogues of a reading.

    Attributes:
        rank: Of several that list a supernova, the lowest takes precedence.
        folder: The folder of photometry that it came with; None if the user named it.
        is_look_up: Its rows without photometry are no part of the sample.
    """

    rank: int
    entries: list[dict[str, Any]]
    folder: Path | None
    is_look_up: bool


def read_catalogs(inputs: Inputs, readings: list[Reading]) -> list[Catalog]:
    """The one that the user named, then the folders' own, which only fill in what that lacks."""
    catalogs: list[Catalog] = []
    for item in inputs.catalogs:
        folder = inputs.folders.get(item) if isinstance(item, Path) else None
        is_spare = bool(catalogs) and catalogs[0].folder is None
        try:
            entries: Any = read_catalog(item, inputs.notes, readings).to_dict("records")
        except EexsimError as error:
            if not is_spare:
                raise
            inputs.notes.append(f"A folder's own catalogue was not used: {error}")
            continue
        is_look_up = is_spare or (isinstance(item, Path) and hsf.is_targets(item))
        catalogs.append(Catalog(len(catalogs), entries, folder, is_look_up))
    return catalogs


def read_catalog(
    catalog: Any, notes: list[str], readings: list[Reading] | None = None
) -> pd.DataFrame:
    """A catalogue file or table; `name` is empty throughout if it has only positions."""
    in_file = isinstance(catalog, str | Path)
    source = str(catalog) if in_file else "the catalogue"
    if in_file and hsf.is_targets(Path(catalog)):
        table = hsf.read_targets(Path(catalog))
    elif in_file:
        table = _join_hosts(_read(catalog), Path(catalog), notes)
    else:
        table = as_frame(catalog, source)
    sheet = Sheet(table, source, ReadOptions())
    if sheet.malformed:
        raise sheet.error(
            f"line {first_few(sheet.malformed)} has the wrong number of cells. Quote any cell "
            "that holds the separator."
        )
    columns, taken = _standard_columns(sheet, notes)
    for name in table.columns.tolist():
        if name not in taken and not str(name).startswith("Unnamed: "):
            label = f"catalog_{name}" if _RESERVED.fullmatch(str(name)) else str(name)
            columns.setdefault(label, sheet.column(name).to_numpy())
    notes += sheet.notes
    if readings is not None:
        readings.append(sheet.reading("a catalogue"))
    return _one_row_each(pd.DataFrame(columns), sheet, notes)


def _read(path: str | Path) -> pd.DataFrame:
    expect = [name for names in aliases.FACTS.values() for name in names]
    text = [
        *_NAMES,
        "Unnamed: 0",
        *aliases.OTHER_NAMES,
        *(name for names in _TEXT.values() for name in names),
    ]
    return read_table(path, expect=expect, text=text)


def _standard_columns(sheet: Sheet, notes: list[str]) -> tuple[dict[str, Any], set[str | None]]:
    """The standard columns, and the names of the columns that they came from."""
    name = _name_column(sheet)
    columns: dict[str, Any] = {"name": _texts(sheet, name) if name else [""] * len(sheet)}
    taken = {name}
    sheet.meanings |= {name: "name"} if name else {}
    others = filter(None, map(sheet.find, aliases.OTHER_NAMES))
    sheet.meanings |= {other: "other names" for other in others if other != name}
    for standard, names in (aliases.FACTS | _TEXT | _NUMBERS).items():
        if not (found := sheet.find(*names)):
            continue
        taken.add(found)
        if standard in aliases.FACTS:
            if standard == "z" and np.isfinite(blueshift := _blueshifts(sheet, found)).any():
                columns["blueshift"] = blueshift
            columns[standard] = _facts(sheet, standard, found, columns, notes)
        else:
            sheet.meanings.setdefault(found, standard)
            columns[standard] = _texts(sheet, found) if standard in _TEXT else sheet.numbers(found)
    if found := _type_column(sheet, notes):  # which also passes through, under its own name
        sheet.meanings.setdefault(found, "type")
        columns["type"] = _texts(sheet, found)
    if (t0 := columns.get("catalog_t0")) is not None:
        columns["catalog_t0"] = np.where(t0 > JD_MINUS_MJD, t0 - JD_MINUS_MJD, t0)
    if not {"z", "z_phot"} & set(columns):
        notes.append(f"{sheet.source} has no redshift column (z or redshift)")
    return columns, taken


def _name_column(sheet: Sheet) -> str | None:
    unnamed = [name for name in sheet.table.columns if str(name).startswith("Unnamed: ")]
    # These are names only for want of another, and else pass through.
    name = sheet.find(
        *(x for x in _NAMES if x not in _LAST_RESORTS), *unnamed, "iau_name", *_LAST_RESORTS
    )
    if name is None and not (
        sheet.find(*aliases.FACTS["ra"]) and sheet.find(*aliases.FACTS["dec"])
    ):
        sheet.column(*_NAMES, what="name")
    return name


def _type_column(sheet: Sheet, notes: list[str]) -> str | None:
    """The first with a usual header that names any type, else one that is mostly such names."""
    usual = list(filter(None, map(sheet.find, _TYPE)))
    for name in usual:
        if any(map(names_a_type, sheet.labels(name)[1])):
            return name
    for name, dtype in sheet.table.dtypes.items():
        cells = [to_text(cell) for cell in sheet.table[name][:200]] if dtype.kind == "O" else []
        if (
            any(map(mentions_type_ia, cells))
            and np.mean([names_a_type(x) for x in cells if x]) > 0.5
        ):
            return name
    if codes := [x for x in usual if len(set(sheet.labels(x)[1]) - {""}) > 1]:
        notes.append(
            f"{sheet.source}: column {codes[0]!r} names no type such as 'SN Ia' or 'SN II', so "
            "every row is taken to be a Type Ia"
        )
    return None


def _texts(sheet: Sheet, name: str) -> list[str]:
    return [to_text(cell) for cell in sheet.column(name).tolist()]


def _blueshifts(sheet: Sheet, column: str) -> np.ndarray:
    """Redshifts of zero or less, which are real where the row states a distance too."""
    stated = np.zeros(len(sheet), bool)
    for name in filter(None, (sheet.find(*aliases.DISTANCES[x]) for x in ("distance", "distmod"))):
        stated |= to_numbers(sheet.table[name]) > 0
    z = to_numbers(sheet.table[column])
    return np.where(stated & (z > MOST_BLUESHIFT) & (z < RANGES["z"][0]), z, np.nan)


def _facts(
    sheet: Sheet, fact: str, column: str, columns: dict[str, Any], notes: list[str]
) -> np.ndarray:
    values, names = fact_column(sheet, fact, column), columns["name"]
    lost = np.isnan(values) & np.isnan(columns.get("blueshift", np.nan) if fact == "z" else np.nan)
    cells = _texts(sheet, column) if lost.any() else []
    if bad := [f"{names[i]} ({x})" for i, x in enumerate(cells) if x and lost[i]]:
        notes.append(f"{sheet.source}: an impossible {fact} counts as missing for {first_few(bad)}")
    return values


def _one_row_each(table: pd.DataFrame, sheet: Sheet, notes: list[str]) -> pd.DataFrame:
    lost = (table["name"] == "") & table.reindex(columns=["ra", "dec"]).isna().any(axis=1)
    if lost.any():
        notes.append(f"{sheet.source}: left out {lost.sum()} rows with neither name nor position")
    table = table[~lost & ~table.astype(str).duplicated()].reset_index(drop=True)
    repeated = table["name"][table["name"].duplicated() & (table["name"] != "")]
    if len(repeated):
        names = first_few(repeated.unique().tolist())
        raise sheet.error(f"the rows for {names} disagree. Keep one row per supernova.")
    if table.empty:
        raise sheet.error("no row has a name, or a position")
    return table


def _join_hosts(table: pd.DataFrame, path: Path, notes: list[str]) -> pd.DataFrame:
    """DR2's table of supernovae with the host tables that lie beside it."""
    names = find_column(table, ["ztfname"])
    for kind, file in host_tables(path).items() if names else ():
        hosts = _read(file)
        hosts = hosts.set_index(find_column(hosts, _NAMES) or hosts.columns[0])
        if not hosts.index.is_unique:
            raise EexsimError(f"{file}: a supernova has two rows. Keep one.")
        wanted = {"mass": f"{kind}_logmass", "restframegz": f"{kind}_colour", "ddlr": "d_dlr"}
        for column in hosts.columns:
            if key_of(column) in wanted:
                table[wanted[key_of(column)]] = to_numbers(hosts[column].reindex(table[names]))
        if not table[names].isin(hosts.index).any():
            notes.append(f"{file} names none of the supernovae in {path}")
    return table
