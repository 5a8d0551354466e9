"""`eexsim logs inspect`, which takes a survey's settings from a whole configuration."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Any

from eexsim.analyses.logs.job import inspect_log
from eexsim.config import ConfigLike, load_config


def inspect(
    log: str, out: Path | None = None, config: ConfigLike = "ztf", overwrite: bool = False
) -> dict[str, Any]:
    """Summarise an observing log or a cadence plan. The report has the sky map and plots.

    Args:
        log: A log's or a plan's file or name, or a+b.
    """
    return inspect_log(load_config(config, {"survey.log": log}).survey, out, overwrite)


def describe(summary: dict[str, Any], out: Path | None) -> str:
    """That summary as text."""
    lines = [textwrap.fill(summary["answer"], 100, break_on_hyphens=False), ""]
    area = f"{summary['area_deg2']:,.0f} deg2".replace("nan deg2", "area unknown")
    for log in summary["logs"]:
        lines.append(
            f"{log['name']}: {log['format']}; camera {log['camera']}; "
            f"{log['n_exposures']:,} exposures on {log['n_nights']:,} nights"
        )
        if log["is_plan"]:
            lines += [f"  {text}" for text in (log["plan"]["description"],) if text]
            lines += [f"  source: {text}" for text in log["plan"]["sources"]]
            lines.append(f"  telescope time: {log['telescope_hours']:,.0f} h")
        if offsets := [f"{b} {mag:+.2f}" for b, mag in log["depth_offsets"].items() if mag]:
            lines.append(f"  depth offsets applied: {', '.join(offsets)} mag")
    lines += [
        f"MJD {summary['mjd_min']:.2f} to {summary['mjd_max']:.2f}; "
        f"{area}; "
        f"a median position has {summary['median_exposures_per_position']:,.0f} exposures",
        "",
        f"{'band':<12}{'exposures':>10}{'depth':>8}{'nightly':>9}{'gap (d)':>9}  (medians)",
    ]
    for band, row in summary["by_band"].items():
        lines.append(
            f"{band:<12}{row['n_exposures']:>10,}{row['median_depth']:>8.2f}"
            f"{row['median_nightly_depth']:>9.2f}{row['median_gap_days']:>9.0f}".replace(
                "nan", "  -"
            )
        )
    plots = f"Plots: {out / 'report.html'}" if out else "Add --out DIR for the sky map and plots."
    return "\n".join([*lines, "", plots])
