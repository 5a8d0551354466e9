"""`eexsim demo`: a known excess fraction, recovered from a mock sample."""

import itertools
from pathlib import Path

INJECTIONS = 10_000
TRUE_FRACTION = 0.3

_FOLDER = "eexsim-demo"


def demo_folder(out: str | Path | None, overwrite: bool) -> Path:
    """`out`; or `eexsim-demo`, and without `overwrite` `eexsim-demo-2` and so on if that exists."""
    names = itertools.chain([_FOLDER], (f"{_FOLDER}-{n}" for n in itertools.count(2)))
    return Path(out or next(name for name in names if overwrite or not Path(name).exists()))
