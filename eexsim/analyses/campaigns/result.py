"""A stored campaign that also answers as every result does."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eexsim.campaign import store
from eexsim.campaign.columns import common_types
from eexsim.campaign.journal import COMMAND, REPORTS, Journal, open_journal
from eexsim.campaign.plan import Shard
from eexsim.campaign.provenance import without_grids_note
from eexsim.core.cautions import Cautions, warning_keys
from eexsim.core.errors import issue_warnings
from eexsim.core.folders import SUMMARY, replacing_results
from eexsim.core.outputs import write_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CampaignResult(store.Campaign):
    """A `Campaign` with `summary`, `figure` and `write`. Its table stays on disk."""

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. A shard has only its record."""
        if self.shard.total > 1:
            return {"command": COMMAND, **self.provenance, **warning_keys(self.warnings)}
        from eexsim.analyses.campaigns.report import CampaignReport

        return CampaignReport.of(self).summary()

    def figure(self, name: str | None = None) -> Figure:
        """The report's first figure, or the one that it saves as figures/NAME.png."""
        from eexsim.analyses.campaigns.report import CampaignReport

        return CampaignReport.of(self).figure(name)

    def write(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Copy the campaign, with its report. Only `overwrite` discards another that is there."""
        if Path(folder).resolve() == self.folder.resolve() and self.path.name == store.STORE_NAME:
            return Path(folder)
        with open_journal(folder, self.provenance, overwrite) as journal:
            types = common_types([self.table(rows=slice(0))])
            conclude(journal, functools.partial(journal.store, self.tasks, types, self.block))
        return Path(folder)


def conclude(journal: Journal, store_in: Callable[[Path], Path]) -> CampaignResult:
    """Put campaign.h5 and its report in place together, unless a finished run has.

    `store_in` gives the complete campaign.h5, which it may write into the folder that it is given.
    """
    whole = Shard.parse(journal.provenance["shard"]).total == 1
    wanted = REPORTS if whole else [SUMMARY]
    if not (journal.finished and all((journal.folder / name).exists() for name in wanted)):
        with replacing_results(journal.folder, COMMAND, overwrite=True) as staged:
            campaign = CampaignResult(store_in(staged))
            if whole:
                from eexsim.analyses.campaigns.report import write_campaign_report

                write_campaign_report(campaign, staged)
            else:
                write_json(campaign.summary(), staged / SUMMARY)
    journal.finish()
    campaign = CampaignResult(journal.folder / store.STORE_NAME)
    issue_warnings(Cautions.of(without_grids_note(campaign.warnings)).lines())
    return campaign


def open_campaign(run_dir: str | Path | store.Campaign) -> CampaignResult:
    """Open a stored campaign.

    Args:
        run_dir: The folder that `run` wrote, or its campaign.h5.

    Returns:
        A `Campaign`, which reads columns and light curves only when asked for them.

    Example:
        api.open_campaign("campaign").table(["z", "has_excess", "flag_best"])
    """
    if isinstance(run_dir, CampaignResult):
        return run_dir
    return CampaignResult(store.open_campaign(run_dir).path)
