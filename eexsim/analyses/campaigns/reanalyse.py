"""The same supernovae through other detector settings."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eexsim.analyses.campaigns.job import fill_folder
from eexsim.analyses.campaigns.result import CampaignResult
from eexsim.campaign.engine import Engine
from eexsim.campaign.plan import flatten, moved_files
from eexsim.campaign.provenance import campaign_record
from eexsim.campaign.store import Campaign, open_campaign
from eexsim.config import ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.photometry.bands import edition_of
from eexsim.workers import check_workers


def reanalyse(
    run_dir: str | Path | Campaign,
    out: str | Path,
    changes: Mapping[str, Any] | None = None,
    *,
    config: ConfigLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> CampaignResult:
    """Put a campaign's light curves, stored or made again, through other detector settings.

    Args:
        run_dir: The result of `run`, or its folder.
        out, jobs, scheduler, overwrite, progress: As for `run`.
        changes: By dotted keys: to the `[detector]` table, or to the place of a file that moved.
        config: Supplies that table in place of the campaign's own.

    Returns:
        The new `Campaign`.

    Example:
        api.reanalyse("campaign", "stricter", {"detector.min_methods": 3})
    """
    check_workers(jobs, scheduler)
    source = open_campaign(run_dir)
    if Path(out).resolve() == source.folder.resolve():
        raise EexsimError(f"--out {out} is the campaign itself. Choose another folder.")
    settings = source.config
    if config is not None:
        settings = settings.replace({"detector": load_config(config).detector.model_dump()})
    engine = Engine(load_config(settings, changes), edition_of(source.provenance))
    was, now = (each.model_dump(exclude={"detector"}) for each in (settings, engine.config))
    moved, stored_values = moved_files(was, now), dict(flatten(was))
    for key, value in flatten(now):
        if key not in moved and value != stored_values.get(key):
            raise EexsimError(
                f"{key}: a re-analysis changes only detector.* settings, and where files are. "
                "For other supernovae, use `eexsim run`."
            )
    source = source.with_files_moved(moved) if moved else source
    if settings.store_lightcurves:
        stored = source.injections
    else:
        stored = None
        for task in source.tasks[:1]:
            source.injections(task)  # refuses if the seed no longer gives these supernovae
    record = campaign_record(engine, source.shard, source.provenance)
    return fill_folder(engine, record, out, jobs, scheduler, overwrite, progress, stored)
