"""`eexsim logs`."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from eexsim.cli.menu import add_group
from eexsim.cli.options import Assignments, Json, Overwrite, parse_assignments


def inspect(
    log: Annotated[
        str, typer.Argument(metavar="FILE_OR_NAME", help="A log, a plan, a name, or a+b.")
    ],
    as_json: Json = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Also write the sky, cadence and depth plots."),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option("--config", metavar="CONFIG", help="Take [survey] and [bands] from here."),
    ] = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Summarise an observing log or a cadence plan."""
    from eexsim.analyses.logs.job import inspect_log
    from eexsim.config import load_config
    from eexsim.core.errors import EexsimError
    from eexsim.core.outputs import to_json

    changes = parse_assignments(assignments)
    for key in changes:
        if not key.startswith(("survey.", "bands.")) or key == "survey.log":
            raise EexsimError(f"--set {key}: give a setting of the survey, as in survey.camera=ztf")
    settings = load_config(config or "ztf", changes | {"survey.log": log}).survey
    summary = inspect_log(settings, out, overwrite)
    print(to_json(summary) if as_json else _describe(summary, out))


def _describe(summary: dict[str, Any], out: Path | None) -> str:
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


def list_logs() -> None:
    """List the bundled log and the shipped cadence plans."""
    from eexsim.surveys.plan_settings import read_plan, shipped_plans

    print(f"{'ztf':<18}log   The real ZTF log over the span of the SN Ia DR2")
    for name, path in shipped_plans().items():
        print(f"{name:<18}plan  {read_plan(path).description}")


def show(name: Annotated[str, typer.Argument(help="A shipped plan.")]) -> None:
    """Print a shipped plan's TOML, to start your own from."""
    from eexsim.core.errors import EexsimError
    from eexsim.surveys.plan_settings import shipped_plans

    plans = shipped_plans()
    if name not in plans:
        raise EexsimError(f"no plan is called {name!r}; there are {', '.join(plans)}")
    print(plans[name].read_text(encoding="utf-8"), end="")


def register(app: typer.Typer) -> None:
    logs = add_group(app, "logs", "Observing logs and cadence plans.")
    logs.command()(inspect)
    logs.command("list")(list_logs)
    logs.command()(show)
