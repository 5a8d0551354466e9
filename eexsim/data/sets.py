"""The named data sets: where each comes from, where it lives and which files it holds."""

from __future__ import annotations

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eexsim.core.errors import EexsimError
from eexsim.data.locations import BUNDLED, MODEL_GRIDS, data_dir

RECORD = "eexsim_files.csv"  # the list that `fetch` leaves in a set without pinned checksums
DR2_CATALOG = "tables/snia_data.csv"

_GITHUB = "https://raw.githubusercontent.com"
_TURTLS = f"{_GITHUB}/MarkMageeAstro/TURTLS-Light-curves/84d06b998c3521b88f81c189bcbe49a366c29eaf"
_DR1 = f"{_GITHUB}/ZwickyTransientFacility/ztfcosmodr/f2412d817703b87e9503e94ce125212826305b75"
_EARLY_SN = f"{_GITHUB}/Christine8888/earlySN/155e8727724b91d4a6a20eb9a7552bc5c959c83d"
_DR2 = "https://ztfcosmo.in2p3.fr/download"


class ListedFile(NamedTuple):
    """A file of a data set, by its path within the set's folder."""

    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class DataSet:
    """Files that `eexsim data fetch` downloads into one folder of the data folder.

    Attributes:
        address: The URL of the file at a path.
        pinned_list: Rows of `ListedFile` that ship with eexsim, if the source can be pinned.
        essential: Without a pinned list, the paths that make a copy usable.
        variable: An environment variable that names the user's own copy.
    """

    name: str
    summary: str
    folder_name: str
    address: Callable[[str], str]
    pinned_list: Path | None = None
    essential: tuple[str, ...] = ()
    variable: str = ""

    @property
    def folder(self) -> Path:
        """Where the files are, or will be."""
        own_copy = os.environ.get(self.variable)
        return Path(own_copy).expanduser() if own_copy else data_dir() / self.folder_name

    def files(self) -> list[ListedFile]:
        """The pinned files; for a set without pins, those recorded when it was fetched."""
        source = self.pinned_list or self.folder / RECORD
        if not (self.pinned_list or source.is_file()):
            return []
        try:
            rows = csv.reader(source.read_text(encoding="utf-8").splitlines())
            return [ListedFile(path, int(size), sha256) for path, size, sha256 in rows]
        except ValueError:
            raise EexsimError(
                f"{source} is damaged. Delete it and run: eexsim data fetch {self.name}"
            ) from None

    def missing(self) -> list[str]:
        """The paths that should be in the folder and are not."""
        folder = self.folder
        paths = dict.fromkeys([*self.essential, *(file.path for file in self.files())])
        return [path for path in paths if not (folder / path).exists()]

    def state(self) -> str:
        """`present`, `incomplete` or `absent`."""
        missing = len(self.missing())
        if missing >= max(len(self.files()), len(self.essential)):
            return "absent"
        return "incomplete" if missing else "present"


def _dr1_address(path: str) -> str:
    if path == "catalog.csv":
        return f"{_EARLY_SN}/earlySN/data/dhawan_params.csv"
    return f"{_DR1}/dr1/{path}"


DATA_SETS = {
    data_set.name: data_set
    for data_set in (
        DataSet(
            "turtls",
            "light curves of 723 radiative-transfer models (Magee et al.)",
            "turtls",
            lambda path: f"{_TURTLS}/{path}",
            MODEL_GRIDS / "turtls_files.csv",
        ),
        DataSet(
            "turtls-spectra",
            "spectra of 366 of those models",
            "turtls",
            lambda path: f"{_TURTLS}/{path}",
            MODEL_GRIDS / "turtls_spectra_files.csv",
        ),
        DataSet(
            "ztf-dr1",
            "305 real SNe Ia from ZTF (Dhawan et al. 2022)",
            "ztf-dr1",
            _dr1_address,
            BUNDLED / "ztf_dr1_files.csv",
        ),
        DataSet(
            "ztf-dr2",
            "the ZTF SN Ia DR2 light curves and tables (Rigault et al. 2025)",
            "ztf-dr2",
            lambda path: f"{_DR2}/{path.replace('/', '__')}",
            essential=(DR2_CATALOG, "lightcurves"),
            variable="ZTFCOSMODIR",
        ),
    )
}


def get_data_set(name: str) -> DataSet:
    """The data set called `name`."""
    if name not in DATA_SETS:
        raise EexsimError(f"unknown data set {name!r}. Known sets: {', '.join(DATA_SETS)}.")
    return DATA_SETS[name]


def is_available(name: str) -> bool:
    """Whether every file of the data set is on disk."""
    return not get_data_set(name).missing()


def require(name: str) -> Path:
    """The folder of a complete data set; otherwise an error that gives the fetch command."""
    data_set = get_data_set(name)
    missing = data_set.missing()
    if not missing:
        return data_set.folder
    if data_set.state() == "absent":
        problem = f"the data set {name} is not in {data_set.folder}"
    else:
        problem = f"the data set {name} in {data_set.folder} lacks {missing[0]}"
        problem += f" and {len(missing) - 1} more" if missing[1:] else ""
    variable = data_set.variable or "EEXSIM_DATA_DIR"
    raise EexsimError(f"{problem}. Run: eexsim data fetch {name} (or point {variable} at a copy).")
