"""`eexsim data`: list, fetch and verify the data sets."""

from __future__ import annotations

from eexsim.core.errors import EexsimError
from eexsim.data import fetch as fetching
from eexsim.data.sets import DATA_SETS, get_data_set

_SHOWN = 5


def list_sets() -> None:
    """Show each data set, its size and whether it is on disk."""
    for name, data_set in DATA_SETS.items():
        megabytes = sum(file.size for file in data_set.files()) / 1e6
        size = f"{megabytes:.1f} MB" if megabytes else "-"
        print(f"{name:15} {data_set.state():11} {size:>8}  {data_set.summary}")
        print(f"{'':38}{data_set.folder}")


def fetch(name: str) -> None:
    """Download a data set that `eexsim data list` names, or its missing and changed files."""
    print(f"{name} is in {fetching.fetch(name)}")


def verify(name: str | None = None) -> None:
    """Check a data set's files against their checksums; by default, every set on disk."""
    cures = []
    for data_set in [get_data_set(name)] if name else DATA_SETS.values():
        if data_set.state() == "absent" and not name:
            print(f"{data_set.name}: absent")
        elif problems := fetching.verify(data_set.name):
            print(f"{data_set.name}: {len(problems)} missing or changed")
            for path, problem in list(problems.items())[:_SHOWN]:
                print(f"  {problem}: {path}")
            cures.append(f"eexsim data fetch {data_set.name}")
        elif files := data_set.files():
            origin = "pinned checksums" if data_set.pinned_list else "checksums recorded at fetch"
            print(f"{data_set.name}: {len(files)} files match the {origin}")
        else:
            print(f"{data_set.name}: present, but not fetched by eexsim, so it has no checksums")
    if cures:
        raise EexsimError(f"some files are missing or changed. Run: {'; '.join(cures)}")
