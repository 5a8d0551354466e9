"""Inject, detect, store and report: a whole campaign that can be stopped and resumed."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from eexsim.analyses.campaigns.result import CampaignResult, conclude
from eexsim.campaign.engine import Engine, Task
from eexsim.campaign.journal import earlier_provenance, open_journal
from eexsim.campaign.plan import Shard, as_begun, plan_tasks
from eexsim.campaign.provenance import Record, campaign_record
from eexsim.campaign.runner import compute_blocks
from eexsim.config import ConfigLike, FamilyPaths, load_config, with_families
from eexsim.photometry.bands import edition_of
from eexsim.simulate.simulator import Injections
from eexsim.workers import check_workers


def run(
    config: ConfigLike,
    out: str | Path,
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    shard: str | tuple[int, int] | None = None,
    overwrite: bool = False,
    progress: bool = True,
    family: FamilyPaths = None,
) -> CampaignResult:
    """Write campaign.h5, summary.json and report.html into `out`.

    If `out` holds this campaign unfinished, or with a smaller `n`, only what is missing is
    computed. The table does not depend on `jobs`, `scheduler` or interruptions.

    Args:
        config: A `Config`, a preset or a TOML file.
        out: The campaign's folder.
        jobs: Worker processes; by default all cores, or none for a small campaign.
        scheduler: The address of a Dask scheduler, in place of `jobs`.
        shard: `"I/N"` computes only part I of N, for `merge`.
        overwrite: Discard a campaign that is already in `out`.
        progress: Show a progress bar.
        family: Folders of your own models, to inject as supernovae with an excess.

    Returns:
        The `Campaign`, with `table(columns)`, `lightcurves(indices)` and `config`.

    Example:
        campaign = api.run(api.load_config("ztf", {"n": 50_000}), "campaign")
    """
    part = Shard.parse(shard)
    check_workers(jobs, scheduler)
    earlier = None if overwrite else earlier_provenance(out)
    config = as_begun(with_families(load_config(config), family), earlier)
    engine = Engine(config, edition_of(earlier))
    record = campaign_record(engine, part)
    return fill_folder(engine, record, out, jobs, scheduler, overwrite, progress)


def fill_folder(
    engine: Engine,
    record: Record,
    out: str | Path,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    progress: bool,
    stored: Callable[[Task], Injections] | None = None,
) -> CampaignResult:
    """Compute the blocks that `out` lacks, from the seed or from `stored` light curves."""
    tasks = plan_tasks(engine.config, Shard.parse(record["shard"]))
    with open_journal(out, record, overwrite) as journal, _resumable():
        if not journal.finished:
            journal.begin()
            missing = journal.missing(tasks)
            done = sum(task.size for task in {*tasks} - {*missing})
            for block in compute_blocks(
                engine,
                missing,
                jobs,
                scheduler=scheduler,
                stored=stored,
                progress=progress,
                done=done,
            ):
                journal.add(block)
        return conclude(journal, functools.partial(journal.consolidate, tasks))


@contextlib.contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        stop.add_note("Finished blocks are kept: repeat the command to resume.")
        raise
