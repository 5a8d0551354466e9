"""Write the pinned file lists from a data folder that holds checkouts of the pinned commits.

Usage: python scripts/list_data_files.py
"""

from __future__ import annotations

import csv

from eexsim.core.outputs import file_checksum
from eexsim.data.sets import DATA_SETS

PATTERNS = {
    "turtls": ("**/LightCurves/*",),
    "turtls-spectra": ("**/Spectra/*",),
    "ztf-dr1": ("catalog.csv", "lightcurves/*"),
}


def main() -> None:
    for name, patterns in PATTERNS.items():
        data_set = DATA_SETS[name]
        assert data_set.pinned_list is not None
        paths = [path for pattern in patterns for path in data_set.folder.glob(pattern)]
        rows = [
            (path.relative_to(data_set.folder).as_posix(), path.stat().st_size, file_checksum(path))
            for path in paths
        ]
        with data_set.pinned_list.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(sorted(rows))
        print(f"{data_set.pinned_list.name}: {len(rows)} files")


if __name__ == "__main__":
    main()
