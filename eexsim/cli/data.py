"""`eexsim data`: list, fetch and verify the data sets."""

from __future__ import annotations

from typing import Annotated

import typer

from eexsim.cli.menu import add_group

_SHOWN = 5


def list_sets() -> None:
    """Show each data set, its size and whether it is on disk."""
    from eexsim.data.sets import DATA_SETS

    for name, data_set in DATA_SETS.items():
        megabytes = sum(file.size for file in data_set.files()) / 1e6
        size = f"{megabytes:.1f} MB" if megabytes else "-"
        print(f"{name:15} {data_set.state():11} {size:>8}  {data_set.summary}")
        print(f"{'':38}{data_set.folder}")


def fetch(
    name: Annotated[str, typer.Argument(help="A name from `eexsim data list`.")],
) -> None:
    """Download a data set, or its missing and changed files."""
    from eexsim.data.fetch import fetch

    print(f"{name} is in {fetch(name)}")


def verify(
    name: Annotated[str | None, typer.Argument(help="[default: every set on disk]")] = None,
) -> None:
    """Check the files on disk against their checksums."""
    from eexsim.core.errors import EexsimError
    from eexsim.data.fetch import verify
    from eexsim.data.sets import DATA_SETS, get_data_set

    cures = []
    for data_set in [get_data_set(name)] if name else DATA_SETS.values():
        if data_set.state() == "absent" and not name:
            print(f"{data_set.name}: absent")
        elif problems := verify(data_set.name):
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


def register(app: typer.Typer) -> None:
    """Add the commands to `app`."""
    data = add_group(app, "data", "List, fetch and verify the data sets.")
    data.command("list")(list_sets)
    data.command()(fetch)
    data.command()(verify)
