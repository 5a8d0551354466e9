"""Which files of a folder are a family's models, with their weights and parameters.

Subfolders are read too. Without a `models.csv`, the parts of the names that vary become parameters:
`Ni0.4` gives `Ni`, and bare values give `parameter_1` and so on. In `models.csv`, `file` may stand
for `model`, `counterpart` for `smooth`, and `theta` or `cos_theta` for `viewing_angle`.
"""

from __future__ import annotations

import itertools
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, Routine, first_few
from eexsim.core.tabular import find_column, key_of, require_column, to_numbers
from eexsim.core.tabular.files import decode, parse_table, read_bytes
from eexsim.core.tabular.layout import NoHeaderError, is_filler
from eexsim.models.properties import solid_angle_weights

INDEX_FILE = "models.csv"
MAX_FILES = 2000

_COLUMNS = {
    "model": ("model", "file", "filename", "name", "model_name", "table", "path", "id"),
    "weight": ("weight", "weights", "prior", "probability", "prior_weight"),
    "smooth": ("smooth", "counterpart", "smooth_counterpart", "smooth_model", "without_excess"),
    "extra_only": (
        *("extra_only", "excess_only", "only_extra", "only_excess", "only_extra_light"),
        *("extra_light_only", "extra_light", "extra"),
    ),
    "explosion_phase": ("explosion_phase",),
}
_ANGLE = ("viewing_angle", "view_angle", "angle", "theta", "inclination", "viewing_angle_deg")
_COSINE = ("cos_theta", "cos_viewing_angle", "cos_angle")
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_NO_MODEL = re.compile(
    r"\..*|(readme|licen[sc]e|copying|citation|notes)\b.*|sources\.csv"
    r"|.*\.(md|rst|pdf|png|jpe?g|svg|html|py|ipynb|sh|bib|toml|ya?ml)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"([A-Za-z]*)[=]?(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)([A-Za-z]*)")


@dataclass(frozen=True)
class FamilyIndex:
    """`members` has `model, weight, smooth, explosion_phase`, and a row of `parameters` each."""

    files: dict[str, Path]
    members: pd.DataFrame
    parameters: pd.DataFrame
    extra_only: bool
    notes: list[str]


def read_index(folder: Path) -> FamilyIndex:
    """What the folder's `models.csv` says or, without one, what its files' names do."""
    notes: list[str] = []
    paths = _list_files(folder, notes)
    indexes = [path for path in paths if path.name.lower() == INDEX_FILE]
    if len(indexes) > 1:
        raise EexsimError(f"{folder} holds several families ({first_few(indexes)}). Name one.")
    files = _name_models(folder, [path for path in paths if path not in indexes], notes)
    if not files:
        raise EexsimError(f"{folder} holds no table of magnitudes or spectra")
    source = indexes[0] if indexes else folder
    rows = _read_rows(source) if indexes else pd.DataFrame(index=[0])
    if "model" in rows:
        for column in {"model", "smooth"} & {*rows}:
            rows[column] = [_named(text, files, source) for text in rows[column].fillna("")]
    else:
        rows = rows.merge(_from_names(files), how="cross")
    rows = _members(rows, files, source, notes)
    parameters = rows.drop(columns=list(_COLUMNS), errors="ignore").dropna(axis=1, how="all")
    extra_only = _is_extra_only(rows, source)
    if "weight" not in rows:
        rows["weight"] = _weights_by_angle(parameters, source, notes)
    return FamilyIndex(files, rows, parameters, extra_only, notes)


def _list_files(folder: Path, notes: list[str]) -> list[Path]:
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise EexsimError(f"{folder} {cause}. A family is a folder with a table for each model.")

    def refuse(error: OSError) -> None:
        raise EexsimError(f"{error.filename}: cannot be read ({error.strerror})")

    paths: list[Path] = []
    for n_folders, (parent, folders, names) in enumerate(os.walk(folder, True, refuse, True)):
        hidden = [name for name in folders if name.startswith((".", "__"))]
        folders[:] = [name for name in folders if name not in hidden]
        paths += [Path(parent, name) for name in names + hidden]
        if len(paths) + n_folders > MAX_FILES:
            raise EexsimError(f"{folder} holds more than the limit of {MAX_FILES:,} files")
    others = sorted(path for path in paths if _NO_MODEL.fullmatch(path.name) or path.is_dir())
    if others:
        listed = first_few((path.relative_to(folder) for path in others), 8)
        notes.append(Routine(f"These are not read as models: {listed}"))
    return sorted(set(paths) - set(others))


def _stem(name: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w*)?(\.gz)?$", "", name, count=1)


def _name_models(folder: Path, paths: list[Path], notes: list[str]) -> dict[str, Path]:
    """A model is called by its file's stem, or by its path where different files share that."""
    files, repeats = {}, []
    for stem, group in itertools.groupby(sorted(paths, key=_stem_of), _stem_of):
        alike = list(group)
        distinct: dict[bytes, Path] = {}
        for path in alike:
            # TURTLS publishes some models twice, and its spectra stop short of its bands.
            twin = path.parent.with_name("LightCurves") / path.name
            if path.parent.name != "Spectra" or twin not in alike:
                distinct.setdefault(read_bytes(path) if len(alike) > 1 else b"", path)
        repeats += [path.relative_to(folder) for path in alike if path not in distinct.values()]
        for path in distinct.values():
            files[stem if len(distinct) == 1 else path.relative_to(folder).as_posix()] = path
    if repeats:
        notes.append(Routine(f"These repeat a model, which counts once: {first_few(repeats)}"))
    return files


def _stem_of(path: Path) -> str:
    return _stem(path.name)


def _read_rows(path: Path) -> pd.DataFrame:
    """`models.csv`, with the columns of `_COLUMNS` under those names."""
    content, text = read_bytes(path), _COLUMNS["model"] + _COLUMNS["smooth"]
    head, *cells = [
        x.strip() for x in decode(content, str(path)).split("\n") if not is_filler(x)
    ] or [""]
    # Rows may hold no number, so the first line must outscore a row with a model called `smooth`.
    expected = [*itertools.chain(*_COLUMNS.values()), *re.split(r"[,;\t]", head)]
    try:
        rows = parse_table(content, str(path), expected, text)
    except NoHeaderError:  # a single column
        rows = pd.DataFrame({head: cells})
    if malformed := rows.attrs.get("malformed"):
        raise EexsimError(f"{path}, line {malformed[0]}: the row has the wrong number of cells")
    if rows.empty:
        raise EexsimError(f"{path} has no rows")
    rows = rows.replace("", np.nan).loc[:, ~rows.columns.str.startswith("Unnamed: ")]
    names = {find_column(rows, aliases): name for name, aliases in _COLUMNS.items()}
    if len(rows) > 1 or not {names.get(x) for x in rows} <= {"extra_only", "explosion_phase"}:
        require_column(rows, _COLUMNS["model"], "model", path)
    return rows.rename(columns=names)


def _named(text: str, files: dict[str, Path], source: Path) -> str:
    """The model that a cell names, by its name or by the end of its file's path."""
    if not text or text in files:
        return text
    ending = "/" + text.replace("\\", "/").removeprefix("./")
    paths = {name: path.as_posix() for name, path in files.items()}
    found = [
        k for k, path in paths.items() if path.endswith(ending) or _stem(path).endswith(ending)
    ]
    if len(found) != 1:
        cause = f"could be {first_few(found)}" if found else "is not in the folder"
        raise EexsimError(f"{source} names the table {text!r}, which {cause}")
    return found[0]


def _from_names(files: dict[str, Path]) -> pd.DataFrame:
    """The models, and as parameters the parts of their names that vary: `Ni0.4` gives `Ni`."""
    table = pd.DataFrame({"model": list(files)})
    parts = [_stem_of(path).split("_") for path in files.values()]
    if len(set(map(len, parts))) > 1:
        return table
    varying = [(k, words) for k, words in enumerate(zip(*parts, strict=True)) if len({*words}) > 1]
    for number, (k, words) in enumerate(varying, start=1):
        matches = [match for word in words if (match := _NUMBERED.fullmatch(word))]
        name = f"parameter_{number}"
        if len(matches) == len(words) and len({(match[1], match[3]) for match in matches}) == 1:
            before = parts[0][k - 1] if k and key_of(parts[0][k - 1]) in _ANGLE else ""
            label = matches[0][1] or before
            is_free = label and label not in table and label not in _COLUMNS
            table[label if is_free else name] = [float(match[2]) for match in matches]
        elif max(Counter(words).values()) > 1:
            table[name] = words
    return table


def _members(
    rows: pd.DataFrame, files: dict[str, Path], source: Path, notes: list[str]
) -> pd.DataFrame:
    """The rows that belong to the family, with their numbers checked."""
    rows = rows.assign(
        smooth=rows.get("smooth", ""), explosion_phase=rows.get("explosion_phase", 0)
    )
    if (rows["model"] == "").any():
        raise EexsimError(f"{source}: a row names no model")
    if len(twice := rows["model"][rows["model"].duplicated()]):
        raise EexsimError(f"{source} lists {twice.iloc[0]} twice")
    if unlisted := sorted(set(files) - {*rows["model"], *rows["smooth"]}):
        notes.append(
            f"{INDEX_FILE} does not list these, so they are left out: {first_few(unlisted)}"
        )
    is_counterpart = rows["model"].isin(rows["smooth"]) & (rows["smooth"] == "")
    if "weight" in rows:
        rows = rows[~(is_counterpart & rows["weight"].isna())]
        weight = to_numbers(rows["weight"])
        if not (np.isfinite(weight).all() and (weight >= 0).all() and weight.any()):
            raise EexsimError(f"{source}: each weight must be a number, 0 or more, and not all 0")
        if not weight.all():
            notes.append(Routine(f"These have no weight: {first_few(rows['model'][weight == 0])}"))
        rows = rows.assign(weight=weight)[weight > 0]
    if len(both := rows["model"][is_counterpart[rows.index]]):
        notes.append(
            f"These smooth counterparts have rows in {INDEX_FILE}, so they count as models of the "
            f"family too: {first_few(both)}"
        )
    phases = to_numbers(rows["explosion_phase"].fillna(0))
    if not np.isfinite(phases).all():
        raise EexsimError(f"{source}: explosion_phase must be a number of days")
    return rows.assign(explosion_phase=phases).reset_index(drop=True)


def _is_extra_only(rows: pd.DataFrame, source: Path) -> bool:
    cells = rows["extra_only"].dropna() if "extra_only" in rows else []
    stated = {_TRUTH.get(str(cell).lower()) for cell in cells}
    if None in stated or len(stated) > 1:
        raise EexsimError(f"{source}: extra_only must be true for every model, or false for all")
    if True in stated and (rows["smooth"] != "").any():
        raise EexsimError(f"{source}: tables of only the extra light have no smooth counterparts")
    return True in stated


def _weights_by_angle(parameters: pd.DataFrame, source: Path, notes: list[str]) -> np.ndarray:
    cosine = find_column(parameters, _COSINE)
    column = find_column(parameters, _ANGLE) or cosine
    if column is None:
        return np.ones(len(parameters))
    angles = to_numbers(parameters[column])
    if column == cosine:
        angles = np.degrees(np.arccos(np.where(np.abs(angles) <= 1, angles, np.nan)))
    if not ((angles >= 0) & (angles <= 180)).all() or 0 < angles.max() < 3.2:
        raise EexsimError(
            f"{source}: {column} must give each model's direction, as an angle in degrees from 0 "
            f"to 180 or as cos_theta. Or give weights in {INDEX_FILE}."
        )
    note = f"Models are weighted by the solid angle nearest to their {column}"
    half = f"{note}, so {angles.max():g} degrees stands for every larger angle, up to 180"
    notes.append(Routine(note) if angles.max() > 90 else half)
    series = pd.Series(angles)
    weights = solid_angle_weights(series) / series.map(series.value_counts()).to_numpy()
    return np.asarray(weights / weights.mean())
