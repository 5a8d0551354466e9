"""Every command, under its heading in `eexsim --help`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from eexsim.cli.declaration import Command, CommandGroup, Option


def _measured(text: str) -> float | tuple[float, float]:
    """a number, or one and its error, as in 31.2:0.1"""
    value, _, error = text.partition(":")
    return (float(value), float(error)) if error else float(value)


def _span(text: str) -> tuple[float, float]:
    """two MJDs, as in 58340.5:58342"""
    start, stop = map(float, text.split(":"))
    return start, stop


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _short_for(key: str, metavar: str, text: str, kind: type = str) -> Option:
    return Option(key.rpartition(".")[2], "", metavar, text, kind, config=(key,))


_READING = (
    _short_for("input.band", "NAME", "The band of files that name none."),
    _short_for("input.survey", "NAME", "The survey of bare bands such as g."),
    _short_for("input.zp", "MAG", "The zero point of files without one, or arbitrary."),
    _short_for("input.time_system", "NAME", "mjd, jd, bkjd, btjd, ..."),
    _short_for("input.baseline", "auto|remove|keep", "Subtract the level before the supernova?"),
)
_INJECTING = (
    _short_for("n", "N", "Supernovae to inject.", int),
    _short_for("seed", "N", "Random seed.", int),
)
_Z_MAX = _short_for("population.z_max", "Z", "The highest redshift.", float)
_SUBTYPE = Option("subtypes", "--subtype", "NAME")
_SUPERNOVAE = "The folder of `detect` or `template fit`, or a catalogue."
_MODELS = "salt2-t23, salt3, sncosmo:NAME[:VERSION] or a folder."

_ALL = ("",)
_PHOTOMETRY = ("input", "bands", "cosmology")
_CUTS = (
    *("cosmology", "bands", "detector.coverage", "detector.night_start"),
    *("detector.error_floors", "detector.default_error_floor"),
)
_SALT_FITS = (*_CUTS, "input", "detector.salt_fit", "detector.correct_milky_way")
_NO_FILES = {"input": "no photometry is read"}
_NO_STORE = {"store_lightcurves": "only `run` stores a campaign"}
_MODEL_KEY = "detector.salt_fit.model"
_H0 = {"cosmology.h0": lambda value: {"h0": value}}  # even if that is the configuration's default
_RATE_SETTINGS = "infer.settings:RateSettings"
_CAMPAIGN = "analyses.campaigns.printed:campaign_text"

_START = {
    "demo": Command(
        "analyses.demo.command:demo",
        "Recover a known excess fraction, in about a minute.",
        needs_out=False,
    ),
    "census": Command(
        "analyses.census.job:census",
        "Measure a sample's excess fraction, and its causes.",
        "analyses.census.settings:CensusSettings",
        (*_PHOTOMETRY, "population.custom"),
        options=_READING,
    ),
    "fit": Command(
        "analyses.fit.job:fit",
        "Measure one supernova's excess, and what made it.",
        "analyses.fit.settings:FitSettings",
        (*_PHOTOMETRY, "population.custom"),
        options=(
            Option("distance", metavar="MPC[:ERR]", kind=_measured),
            Option("distmod", metavar="MAG[:ERR]", kind=_measured),
            Option("explosion", metavar="MJD[:ERR]", kind=_measured),
            Option("mask", "", "FROM:TO", "Leave out these MJDs.", _span, True),
            *_READING,
        ),
    ),
    "inspect": Command(
        "analyses.inspection.job:inspect_photometry",
        "Show how photometry files are read.",
        reads=("input", "bands"),
        options=(Option("plot", metavar="FILE"), *_READING),
        needs_out=False,
    ),
    "detect": Command(
        "analyses.search.job:detect",
        "Search real light curves for early excesses.",
        reads=(*_PHOTOMETRY, "detector", "population.z_max"),
        options=(
            Option("figures", "--figure", "NAME", "Save this supernova's figure too.", str, True),
            *_READING,
        ),
    ),
}

_RATES = {
    "run": Command(
        "analyses.campaigns.job:run",
        "Inject supernovae into a survey, and run the detectors.",
        reads=_ALL,
        ignores=_NO_FILES,
        options=(
            Option("shard", "", "I/N", "Compute only part I (from 1) of N, for `merge`."),
            _short_for("store_lightcurves", "", "Keep the light curves in campaign.h5.", bool),
            *_INJECTING,
        ),
        printer=_CAMPAIGN,
    ),
    "rate": Command(
        "analyses.rate.job:rate",
        "Infer the intrinsic excess fraction R_x of a sample.",
        _RATE_SETTINGS,
        options=(
            Option("counts", "", "K/N", "The sample, as K flagged of N analysed."),
            Option("flags", metavar="FILE", kind=Path),
            _SUBTYPE,
        ),
        needs_out=False,
    ),
    "twins": Command(
        "analyses.twins.job:twins",
        "Infer R_x from injections into a sample's own epochs.",
        _RATE_SETTINGS,
        _ALL,
        _NO_STORE
        | dict.fromkeys(
            ("survey", "population.z_m", "noise.depth_scatter"),
            "twins take their epochs, depths and redshifts from the sample. "
            "--z-min and --z-max limit the redshifts",
        ),
        options=(
            Option("statistic", help="score, best, pattern or a method.", default="score"),
            Option("fit_source_term", "--fit-source-term/--keep-source-term"),
            Option("census", metavar="DIR"),
            _SUBTYPE,
            *_INJECTING,
            *_READING,
        ),
        implies={
            "noise.source_term": lambda _: {"fit_source_term": False},
            "excess.threshold": lambda value: {"height": value},
        },
    ),
    "init": Command(
        "cli.listing:init",
        "Print a commented TOML configuration with every setting.",
        reads=_ALL,
    ),
    "data": CommandGroup(
        "List, fetch and verify the data sets.",
        {
            "list": Command("cli.data:list_sets", "Show each data set, and whether it is on disk."),
            "fetch": Command("cli.data:fetch", "Download a data set, or its changed files."),
            "verify": Command("cli.data:verify", "Check the files against their checksums."),
        },
    ),
}

_CAMPAIGNS = {
    "simulate": Command(
        "analyses.campaigns.simulate:simulate",
        "Write injected light curves and their truth as CSV.",
        reads=_ALL,
        ignores=_NO_FILES | _NO_STORE,
        options=_INJECTING,
        printer="analyses.campaigns.printed:simulation_text",
    ),
    "export": Command(
        "analyses.campaigns.export:export",
        "Write a campaign's detections and truth as one table.",
        options=(
            Option("out", "", "FILE", "A .csv, .parquet or .ecsv file."),
            Option("columns", metavar="A,B,...", kind=_names),
        ),
        printer="analyses.campaigns.printed:export_text",
    ),
    "reanalyse": Command(
        "analyses.campaigns.reanalyse:reanalyse",
        "Run a campaign again with other detector settings.",
        reads=_ALL,  # the job compares them with the campaign's
        options=(Option("config", help="Use this configuration's [detector]."),),
        printer=_CAMPAIGN,
    ),
    "merge": Command(
        "analyses.campaigns.merge:merge",
        "Join the shards of `run --shard I/N` into one campaign.",
        options=(Option("shards", "", "SHARD_DIR", "The folders of all N shards.", Path, True),),
        printer=_CAMPAIGN,
    ),
    "recovery": Command(
        "analyses.diversity.magee.recovery.job:recovery",
        "Show which injections are found, where and how young.",
        "analyses.diversity.magee.recovery.settings:RecoverySettings",
    ),
}

_SURVEYS = {
    "logs": CommandGroup(
        "Observing logs and cadence plans.",
        {
            "inspect": Command(
                "analyses.logs.command:inspect",
                "Summarise an observing log or a cadence plan.",
                reads=("survey", "bands"),
                ignores={"survey.log": "give the log as the argument"},
                needs_out=False,
                printer="analyses.logs.command:describe",
            ),
            "list": Command("cli.listing:list_logs", "List the bundled log and the shipped plans."),
            "show": Command("cli.listing:show_plan", "Print a shipped plan, to start your own."),
        },
    ),
    "noise": Command(
        "analyses.noise.job:noise",
        "Measure depths and outliers in pre-explosion photometry.",
        "analyses.noise.settings:BaselineSettings",
        _ALL,  # it writes the whole configuration, for `run`
        options=_READING,
    ),
    "forecast": Command(
        "analyses.forecast.job:forecast",
        "Compare what surveys and cadences would find.",
        "analyses.forecast.settings:ForecastSettings",
        _ALL,
        _NO_STORE,
        options=(
            Option("surveys", "", "SURVEY", "Names (`eexsim logs list`), files, or a+b."),
            Option("sweep", "", "KEY=V1,V2,...", "Vary one setting, as in revisit=1,2,3."),
            Option("trade", metavar="depth|area|none"),
            Option("r_x", "--rx"),
            replace(
                _short_for("grid", "NAME", "turtls, or builtin to need no download."),
                config=("population.grid", "detector.grid"),
            ),
            _short_for("survey.opsim", "FILE", "An OpSim file in place of the LSST plans."),
            replace(_Z_MAX, help="The highest redshift; by default each survey's reach."),
            *_INJECTING,
        ),
    ),
    "cadence": Command(
        "analyses.forecast.cadence.job:cadence",
        "Find the best cadence for so many hours.",
        "analyses.forecast.cadence.settings:CadenceSettings",
        _ALL,
        _NO_STORE,
        options=(Option("survey", metavar="PLAN"), Option("r_x", "--rx"), *_INJECTING),
    ),
    "trigger": Command(
        "analyses.trigger.job:trigger",
        "Score young supernovae night by night.",
        reads=(*_PHOTOMETRY, "detector"),
        options=(Option("max_figures", help="Supernovae drawn in the report."), *_READING),
    ),
    "trigger-efficiency": Command(
        "analyses.trigger.efficiency:trigger_efficiency",
        "Measure the trigger's hits and false alarms.",
        reads=_ALL,
        ignores=_NO_FILES | _NO_STORE,
        options=_INJECTING,
    ),
}

_SUBTYPES = {
    "classify": Command(
        "analyses.diversity.subtypes.job:classify",
        "Turn several classifications of each supernova into one.",
    ),
    "shapes": Command(
        "analyses.diversity.subtypes.job:shapes",
        "Measure peaks, declines and colours; flag the peculiar.",
        "analyses.diversity.subtypes.job:ShapeSettings",
        _SALT_FITS,
        options=_READING,
        implies=_H0,
    ),
    "hosts": Command(
        "analyses.diversity.subtypes.job:hosts",
        "Compare the subtypes' hosts by 1-D and 2-D KS tests.",
        "analyses.diversity.subtypes.job:HostSettings",
        options=(Option("catalog", "", "DIR_OR_TABLE", _SUPERNOVAE),),
    ),
    "efficiency": Command(
        "analyses.diversity.subtypes.job:efficiency",
        "Simulate the coverage cut's efficiency in x1, c and M_B.",
        "analyses.diversity.subtypes.job:EfficiencySettings",
        (
            *(*_CUTS, "survey", "noise"),
            *(f"population.{key}" for key in ("z_min", "z_max", "milky_way_dust", "salt.model")),
        ),
        implies=_H0,
    ),
    "fractions": Command(
        "analyses.diversity.subtypes.job:fractions",
        "Give the subtypes' fractions, corrected by 1 / efficiency.",
        "analyses.diversity.subtypes.job:FractionSettings",
        options=(
            Option("supernovae", "", "DIR_OR_TABLE", _SUPERNOVAE),
            Option("grid", "", "DIR", "The folder of `subtypes efficiency`."),
            Option("shapes", "", "DIR", "That of `subtypes shapes`, to sort the untyped."),
        ),
    ),
    "excess-rate": Command(
        "analyses.diversity.subtypes.job:excess_rate",
        "Combine R_x by subtype and the fractions into one rate.",
        _RATE_SETTINGS,
        options=(Option("fractions", "", "DIR", "The folder of `subtypes fractions`."),),
    ),
}

_TEMPLATES = {
    "fit": Command(
        "analyses.diversity.templates.job:fit",
        "Fit SALT2, SALT3 or SALT3+ to light curves.",
        reads=_SALT_FITS,
        options=(_short_for(_MODEL_KEY, "MODEL", _MODELS), *_READING),
    ),
    "floors": Command(
        "analyses.diversity.templates.job:floors",
        "Measure each band's error floor from SALT residuals.",
        "analyses.diversity.templates.job:FloorSettings",
        _SALT_FITS,
        options=_READING,
    ),
    "learn": Command(
        "analyses.diversity.templates.job:learn",
        "Learn a second component, and write a SALT3+ model.",
        "analyses.diversity.templates.job:LearnSettings",
        _SALT_FITS,
        {_MODEL_KEY: "give the model to start from as --base"},
        options=_READING,
    ),
    "standardise": Command(
        "analyses.diversity.templates.job:standardise",
        "Fit the Tripp relation, the colours and the population.",
        "analyses.diversity.templates.standardise:StandardiseSettings",
        options=(
            Option("fits", "", "DIR_OR_TABLE", _SUPERNOVAE),
            Option("config", help="Template, priors and cosmology; by default the folder's."),
        ),
    ),
    "compare": Command(
        "analyses.diversity.templates.job:compare",
        "Measure how the template moves the false-positive rate.",
        reads=_ALL,
        ignores=_NO_FILES | _NO_STORE | {_MODEL_KEY: "give the models to compare as arguments"},
        options=(Option("templates", "", "MODEL", f"Each {_MODELS}"), *_INJECTING),
    ),
}

_POPULATIONS = {
    "magee": Command(
        "analyses.diversity.magee.job:magee",
        "Measure the volumetric rate, and R_x from ages.",
        "analyses.diversity.magee.settings:MageeSettings",
        _ALL,
        _NO_STORE,
        options=(
            Option("fields", "", "LIST", "The sample's ZTF fields, as 587,634, or a plan.", str),
            Option("bands", "--band", "NAME"),
            _Z_MAX,
            *_INJECTING,
        ),
    ),
    "subtypes": CommandGroup("Classes, shapes, hosts and rates of the subtypes.", _SUBTYPES),
    "template": CommandGroup("SALT fits, error floors, SALT3+, standardisation.", _TEMPLATES),
}

MENU: dict[str, Mapping[str, Any]] = {
    "Start here": _START,
    "R_x from simulated campaigns": _RATES,
    "Campaigns": _CAMPAIGNS,
    "Surveys": _SURVEYS,
    "Populations": _POPULATIONS,
}
