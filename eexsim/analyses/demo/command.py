"""`eexsim demo`, which is two jobs."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

from eexsim.analyses.demo import INJECTIONS
from eexsim.cli.printing import result_text


def demo(
    out: Path | None = None,
    n: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
    census: bool = False,
    verbose: bool = False,
) -> str:
    """Recover a known excess fraction from supernovae injected into the real ZTF log.

    Without --out, the results go into a new folder.

    Args:
        n: Supernovae to inject.
        seed: Random seed.
        census: Use the census, in place of a campaign.
    """
    if census:
        from eexsim.analyses.demo.census import demo_census

        return demo_census(out, n, seed, jobs, overwrite, verbose)
    from eexsim.analyses.demo.job import demo
    from eexsim.data.sets import is_available

    if is_available("turtls"):
        print("Using the TURTLS models.", file=sys.stderr)
    else:
        print("Using the built-in grids; for TURTLS run: eexsim data fetch turtls", file=sys.stderr)
    result = demo(out, INJECTIONS if n is None else n, seed, jobs, overwrite)
    campaign, mock = (shlex.quote(str(path)) for path in (result.folder, result.folder / "mock"))
    text = result_text(result, result.folder, verbose)
    return f"{text}\nNext: eexsim rate {campaign} --detections {mock}"
