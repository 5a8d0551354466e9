"""What `run`, `reanalyse`, `merge`, `simulate` and `export` print."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

from eexsim.campaign.store import Campaign
from eexsim.core.folders import read_summary
from eexsim.report.labels import in_words


def campaign_text(campaign: Campaign, out: Path) -> str:
    """A campaign's counts by group, and what to do next."""
    survey = campaign.provenance["simulation"]["survey"]
    # A shard has no answer, and neither has a campaign that an earlier version finished.
    answer = read_summary(out).get("answer")
    answer = answer or f"Injected {len(campaign):,} supernovae into {survey}."
    lines = [f"{answer} {campaign.warnings[0]}"]
    if len(campaign):
        counts = in_words(campaign.counts(), {"flag_best": "Best candidates"})
        lines += ["", counts.to_string(index=False), ""]
    if campaign.shard.total > 1:
        lines += [f"Wrote shard {campaign.shard} to {out}. Join all shards with: eexsim merge"]
    else:
        lines += [f"Wrote campaign.h5, summary.json and report.html to {out}"]
        lines += [f"Next: eexsim rate {shlex.quote(str(out))} --detections DIR"]
    return "\n".join(lines)


def simulation_text(summary: dict[str, Any], out: Path) -> str:
    """What `simulate` wrote."""
    return (
        f"Simulated {summary['n']:,} supernovae, {summary['n_excess']:,} with an early excess, "
        f"in {summary['simulation']['survey']}: {summary['n_points']:,} points.\n"
        f"{summary['warnings'][0]}\n"
        f"Wrote lightcurves/, catalog.csv, truth.csv and summary.json to {out}"
    )


def export_text(written: Path, out: Path) -> str:
    """What `export` wrote."""
    return f"Wrote {written}"
