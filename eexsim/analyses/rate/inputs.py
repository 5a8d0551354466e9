"""The tables that a rate is computed from, and whether they belong together."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from eexsim.analyses.search.job import Detections
from eexsim.campaign.plan import flatten, moved_files
from eexsim.campaign.provenance import describe_grids, provenance_of, without_grids_note
from eexsim.campaign.store import STORE_NAME, Campaign, open_campaign
from eexsim.config import Config
from eexsim.core.cautions import recorded_warnings
from eexsim.core.errors import EexsimError, Invalidating, Routine
from eexsim.core.folders import is_as_written, read_summary
from eexsim.core.text_tables import read_csv
from eexsim.detect.settings import DetectorSettings
from eexsim.infer.brightness import SHAPE_COLUMNS
from eexsim.infer.labellings import RelabelledCampaign, under_each_labelling
from eexsim.infer.outcomes import is_verdict
from eexsim.inputs import check_complete, read_result_table, read_user_table
from eexsim.models.excess import ExcessDefinition
from eexsim.models.grid import FAMILIES
from eexsim.models.load import load_grid
from eexsim.simulate.settings import LEARNED
from eexsim.simulate.simulator import coverage_warnings

_TRUTH = ("z", "family", "model", "has_excess", "weight", "excess_share", *SHAPE_COLUMNS)
_ALWAYS = ("status", "peak_mag", "cadence")
_COMPARED = ("score", "abs_mag", "x1", "c", "peak_snr", "n_non_detections")
_WITHOUT_EFFECT_ON_FLAGS = ("detector.diagnostics",)
_TEXT = ("name", "status", "subtype")
_FLAG_WORDS = {"true": True, "yes": True, "1": True, "1.0": True, "": None}
_FLAG_WORDS |= {"false": False, "no": False, "0": False, "0.0": False}

CampaignLike: TypeAlias = str | Path | Campaign | pd.DataFrame
DetectionsLike: TypeAlias = str | Path | pd.DataFrame | Detections


@dataclass
class Input:
    """A table, the record of how it was made (empty if unknown), and warnings."""

    table: pd.DataFrame
    record: dict[str, Any]
    path: Path | None = None
    warnings: list[str] = field(default_factory=list)


def is_rate_column(column: str, sample: bool = True) -> bool:
    """Whether inference reads this column of a campaign, with a `sample` or without."""
    return is_verdict(column) or column in (*_ALWAYS, *_TRUTH, *(_COMPARED if sample else ()))


def describe_campaign(provenance: Mapping[str, Any]) -> dict[str, str]:
    """The definition of excess, the grids and the survey: what goes beside every R_x."""
    definition = ExcessDefinition.parse(provenance["config"]["excess"]).describe()
    grids, survey = describe_grids(provenance["grids"]), provenance["simulation"]["survey"]
    return {"definition": definition, "grids": grids, "survey": survey}


def relabel(
    injections: pd.DataFrame, config: Config
) -> tuple[Iterable[RelabelledCampaign], list[str]]:
    """The injections under each labelling, if any come from a grid; and why not, if they do."""
    if injections["family"].eq(LEARNED).any() or not injections["family"].isin(FAMILIES).any():
        return [], []
    try:
        grid = load_grid(config.population.grid, config.population.tail).table
    except EexsimError as error:
        return [], [Routine(f"R_x is not given under the other labellings: {error}")]
    return under_each_labelling(injections, grid, config.excess, config.population), []


def check_same_bands(injected: Mapping[str, Any], sample: Input) -> list[str]:
    """A warning if the sample was observed in bands that the campaign's survey lacks."""
    survey, ours = (injected["simulation"][key] for key in ("survey", "bands"))
    searched = sample.table.get("search_band", pd.Series()).dropna()
    theirs = {*sample.record.get("checksums", {}).get("bands", ()), *map(str, searched.unique())}
    if not (foreign := sorted(theirs - {*ours, ""})):
        return []
    both = f"has {', '.join(foreign)}, and the campaign's survey, {survey}, has {', '.join(ours)}"
    if theirs.isdisjoint(ours):
        return [
            Invalidating(
                f"the sample is from another survey: it {both}. The campaign's efficiencies do not "
                "apply. Run one on the sample's own log, or `eexsim twins`."
            )
        ]
    return [
        f"the sample has bands that the campaign lacks: it also {both}. They change the cuts and "
        "the flags, so leave them out, or use `eexsim twins`."
    ]


def _read_record(folder: Path) -> dict[str, Any]:
    record = read_summary(folder)
    known = isinstance(record.get("config"), dict)
    return record if known and "detector" in record["config"] else {}


def read_detections(source: DetectionsLike) -> Input:
    """`detect`'s result or folder, a file with any summary.json beside it, or a table."""
    if isinstance(source, Detections):
        record = {"config": source.config.model_dump(mode="json"), "checksums": source.checksums}
        return Input(_checked(source.table, "the table"), record)
    if isinstance(source, pd.DataFrame):
        return Input(_checked(source, "the table"), {})
    path = Path(source) / "detections.csv" if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise EexsimError(f"{path} does not exist. Give the --out folder of `eexsim detect`.")
    record = _read_record(path.parent)
    table = read_detections_table(path)
    warnings = check_all_rows(path, len(table), record, as_folder=Path(source).is_dir())
    return Input(_checked(table, str(path)), record, path, warnings)


def read_detections_table(path: Path) -> pd.DataFrame:
    """A file of verdicts, as `detect` or a user saved it, with its flags as booleans."""
    if is_as_written(path) or _is_one_column(path):  # there is no layout to find
        return read_csv(path)
    table = read_user_table(path, ("z", "score", "flag_best"), _TEXT)
    for column in [c for c in map(str, table) if c.startswith("flag_") and table[c].dtype != bool]:
        words = table[column].astype("string").fillna("").str.strip().str.lower()
        if len(others := words[~words.isin(list(_FLAG_WORDS))]):
            raise EexsimError(
                f"{path}: {column} holds {others.iloc[0]!r}. Flags must be True, False or empty."
            )
        table[column] = words.astype(object).map(_FLAG_WORDS)
    return table.astype({c: "boolean" for c in map(str, table) if c.startswith("flag_")})


def _is_one_column(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.fullmatch(rb"\W*(flag_\w+|score)\W*", file.readline(100)))


def check_all_rows(path: Path, found: int, record: Mapping[str, Any], as_folder: bool) -> list[str]:
    """A result's folder must be whole. Its table, given by itself, may have been thinned out."""
    written = record.get("n_supernovae") if path.stem in ("detections", "fits") else None
    cure = f"If you removed rows on purpose, give {path} itself."
    check_complete(path, found, written if as_folder else None, cure * as_folder)
    if written is None or found >= written:
        return []
    return [f"{path} has {found:,} of the {written:,} rows that were written there."]


def _checked(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """`table` with one row per name, flags as booleans and statuses in lower case."""
    verdicts = [column for column in map(str, table) if is_verdict(column)]
    if not verdicts and "score" not in table:
        raise EexsimError(f"{where} has no flag_METHOD or score column, as detections.csv has")
    if "name" in table and (again := table["name"].dropna().duplicated()).any():
        name = table["name"].dropna()[again].iloc[0]
        raise EexsimError(f"{where} lists {name!r} more than once. Keep one row per supernova.")
    try:
        table = table.astype(dict.fromkeys(verdicts, "boolean"))
    except (TypeError, ValueError):
        raise EexsimError(f"{where}: flags must be True, False or empty, and not text") from None
    if "status" in table:
        status = table["status"].astype("string").str.strip().str.lower()
        table = table.assign(status=status.replace("analyzed", "analysed"))
    return table


def read_injections(source: CampaignLike, flags: Input | None = None, sample: bool = True) -> Input:
    """A campaign; or its truth, or that of `simulate`'s folder, with one's own `flags`.

    Without a `sample` to compare them with, fewer columns are read.
    """
    if isinstance(source, pd.DataFrame):
        found = _from_table(source, with_names=flags is not None)
    elif not isinstance(source, Campaign) and _is_simulation(folder := Path(source)):
        if flags is None:
            raise EexsimError(
                f"{folder} holds light curves that no detector has seen. Pass your detector's "
                "verdicts on them with --flags, or use the folder of `eexsim run`."
            )
        if "grids" not in (record := _read_record(folder)):
            raise EexsimError(
                f"{folder} lacks the summary.json of `eexsim simulate`. Run it again."
            )
        truth = read_result_table(folder / "truth.csv", record["n"])
        truth = truth[[column for column in ("name", *_TRUTH) if column in truth]]
        warnings = without_grids_note(recorded_warnings(record))
        found = Input(truth, record, folder / "truth.csv", warnings)
    else:
        campaign = open_campaign(source)
        columns = [column for column in campaign.columns if is_rate_column(column, sample)]
        table = campaign.table([*columns, *["name"] * (flags is not None)])
        found = Input(
            table, campaign.provenance, campaign.path, without_grids_note(campaign.warnings)
        )
    # Peculiar velocities carry a few injections past the ends of the range that they stand for.
    population = found.record["config"]["population"]
    found.table["z"] = found.table["z"].clip(population["z_min"], population["z_max"])
    return found if flags is None else _with_flags(found, flags)


def _from_table(table: pd.DataFrame, with_names: bool) -> Input:
    if (record := provenance_of(table)) is None:
        raise EexsimError(
            "this table does not say how its supernovae were injected. Give the campaign, or the "
            "table as `inject_and_detect` returned it."
        )
    warnings = [*without_grids_note(recorded_warnings(record)), *coverage_warnings(table)]
    if len(table) != (n := record["config"]["n"]):
        warnings.append(
            f"the table has {len(table):,} rows, and its campaign {n:,}. Efficiencies are right "
            "only if no row was chosen by its status or its flags."
        )
    columns = [*filter(is_rate_column, table), *["name"] * with_names]
    return Input(table[columns].reset_index(drop=True), record, None, warnings)


def _is_simulation(folder: Path) -> bool:
    return (folder / "truth.csv").is_file() and not (folder / STORE_NAME).exists()


def _with_flags(injections: Input, flags: Input) -> Input:
    """The verdicts replaced. A `status` of one's own replaces eexsim's cuts, too."""
    ours, theirs, where = injections.table, flags.table, flags.path or "the table of flags"
    campaign = injections.path or "the campaign"
    if "name" not in theirs:
        raise EexsimError(f"{where} has no name column to tell which injection each row is")
    if len(strangers := theirs["name"][~theirs["name"].isin(ours["name"])]):
        raise EexsimError(f"{where}: {strangers.iloc[0]!r} is no injection of {campaign}")
    if "status" not in theirs and "status" not in ours:
        theirs = theirs.assign(status="analysed")
    theirs = theirs[["name", *(c for c in theirs if is_rate_column(c) and c not in _TRUTH)]]
    stale = [c for c in ours if c != "name" and (c in theirs or is_verdict(c) or c == "score")]
    table = ours.drop(columns=stale).merge(theirs, on="name", how="left")
    warnings = [*injections.warnings, *flags.warnings]
    if absent := len(ours) - len(theirs):
        fate = "as failing your cuts" if "status" in theirs else "as unflagged"
        warnings.append(f"{absent:,} injections are not in {where}, and count {fate}.")
    return Input(table, injections.record, injections.path, warnings)


def _detector_settings(record: Mapping[str, Any]) -> dict[str, Any]:
    tables = {table: record["config"].get(table) for table in ("detector", "cosmology")}
    # A setting that an older record lacks had the effect of its default.
    defaults = flatten({"detector": DetectorSettings().model_dump(mode="json")})
    newer = {key: value for key, value in defaults if not key.startswith("detector.error_floors.")}
    return {
        key: sorted(value) if key == "detector.methods" else value
        for key, value in (newer | dict(flatten(tables))).items()
        if key not in _WITHOUT_EFFECT_ON_FLAGS
    }


def _checksums(record: Mapping[str, Any]) -> dict[str, str]:
    pairs = flatten(record.get("checksums", {}))
    return {key.removeprefix("detection."): value for key, value in pairs}


def check_same_detectors(injected: Mapping[str, Any], sample: Input) -> list[str]:
    """Refuse a sample analysed with other settings than the injections; return lesser warnings."""
    where = sample.path or "the detections"
    if not (injected and sample.record):
        unknown = "the flags" if sample.record else where
        return [
            f"no summary.json of `eexsim detect` goes with {unknown}, so nothing shows that the "
            "sample and the injections went through the same cuts and detectors. R_x needs that."
        ]
    ours, theirs = _detector_settings(injected), _detector_settings(sample.record)
    sums = [_checksums(record) for record in (injected, sample.record)]
    if sums[0].get("detector_salt", "") == sums[1].get("detector_salt"):  # wherever it was then
        ours |= moved_files(ours, theirs)
    if keys := [key for key in ours | theirs if ours.get(key) != theirs.get(key)]:
        listed = "; ".join(f"{key} is {theirs.get(key)!r}, not {ours.get(key)!r}" for key in keys)
        raise EexsimError(
            f"{where} was made with other detector settings than the campaign: {listed}. "
            "Run `eexsim detect` again with the configuration that the campaign was run with."
        )
    ours, theirs = sums
    shared = [key for key in ours if key in theirs and key.startswith(("detector_", "bands."))]
    changed = [key for key in shared if ours[key] != theirs[key]]
    return [f"{where} was made with other data than the campaign ({key})." for key in changed]
