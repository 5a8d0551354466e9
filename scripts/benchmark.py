"""Time eexsim and its peers on the same work, and print Markdown tables.

Usage: python scripts/benchmark.py [SECTION ...] [--skysurvey PYTHON] [--simsurvey PYTHON]

Without a SECTION, all run but opsim and million. --help lists them. Rates on one
core are in CPU time after a warm-up; commands are in wall time, so use a quiet machine. Only
`--scale 1` gives fair ratios, as peers have fixed costs. Needs the `test` extra, TURTLS and
ztf-91bg. scripts/compare_peers.py has the peers' set-up.
"""

from __future__ import annotations

import argparse
import functools
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from census_mocks import Recipe, make_mock
from peer_jobs import add_peer_options, hsiao_simulator, markdown, run_peer, write_job
from slow_fits import sncosmo_fit
from timing import Bench, Cost, command, cost_row, cpu_time, hardware, program

from eexsim.analyses.demo.job import INJECTIONS
from eexsim.data.locations import data_dir
from eexsim.detect.pipeline import DETECTORS, Pipeline
from eexsim.detect.registry import MODEL_METHODS, RESIDUAL_METHODS
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.writer import write_lightcurves
from eexsim.simulate.simulator import Simulator
from eexsim.surveys.settings import SurveySettings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from dr2_mock import write_dr2
from made_up import Z, salt_supernova

Rows = list[dict[str, object]]

CHECKOUT = Path(__file__).parents[1]
PLAN = SurveySettings(log="ztf-ii-public", plan={"duration": 365})
SUPERNOVAE = {"eexsim": 20_000, "skysurvey": 20_000, "lightcurvelynx": 1000, "simsurvey": 2000}
SLOW_FITS = 10
DR2_SUPERNOVAE, DR2_ROWS = 3628, 1500
IPAC_FILES = 400
IPAC_TEMPLATE = "ztf-91bg/lightcurves/forcedphotometry_req00381140_lc.txt"


def simulate(bench: Bench) -> Rows:
    """Hsiao supernovae at z < 0.1 in a year of the ZTF-II plan, without dust, on one core."""
    options = bench.options
    window = {"days_before": 30, "days_after": 105}  # to the template's end
    no_dust = {"milky_way_dust": False, "host_ebv_mean": 0}
    simulator = hsiao_simulator(options.hsiao, PLAN, z_max=0.1, **window, **no_dust)
    simulator.block(seed=1, index=0)
    n = bench.size(SUPERNOVAE["eexsim"], simulator.block_size)
    seconds, blocks = cpu_time(lambda: list(simulator.blocks(0, n)), repeats=7)
    points = np.concatenate([block.lightcurves.n_points for block in blocks])
    timings = {"eexsim": {"version": version("eexsim"), "seconds": seconds, "points": points}}

    truth = pd.concat([block.truth for block in blocks])
    pythons = dict.fromkeys(("skysurvey", "lightcurvelynx"), options.skysurvey)
    for peer, python in (pythons | {"simsurvey": options.simsurvey}).items():
        if python:
            folder = bench.scratch / peer
            write_job(folder, simulator, truth[: bench.size(SUPERNOVAE[peer])], options.hsiao)
            run_peer(python, peer, "time", folder)
            timings[peer] = json.loads((folder / "timing.json").read_text())

    counts = {name: np.count_nonzero(timing["points"]) for name, timing in timings.items()}
    rates = {name: counts[name] / timing["seconds"] for name, timing in timings.items()}
    return [
        {
            "simulator": f"{name} {timing['version']}",
            "light curves": f"{counts[name]:,}",
            "points in each": f"{sum(timing['points']) / counts[name]:.0f}",
            "per second": f"{rates[name]:,.0f}",
            "eexsim's ratio": f"{rates['eexsim'] / rates[name]:,.0f}",
        }
        for name, timing in timings.items()
    ]


def analysable(n: int) -> LightCurves:
    """`n` injections into the real ZTF log that pass every cut."""
    simulator, pipeline, found = Simulator(), Pipeline(), []
    while sum(map(len, found)) < n:
        batch = simulator.block(seed=0, index=len(found)).lightcurves
        found.append(batch.take(pipeline.select(batch).analysed))
    return LightCurves.concatenate(found).take(np.arange(n))


def slow_seconds(batch: LightCurves, n: int) -> tuple[float, float]:
    """CPU seconds for one supernova of `sncosmo.fit_lc`, and of the paper's two emcee fits.

    The likelihood takes all walkers at once, which is quicker than emcee's usual one at a time.
    """
    settings = DetectorSettings.parse({"posterior": {"estimator": "emcee"}})
    analysis = Pipeline().analyse(batch)
    fitted = analysis.table[["pl_alpha", "mpl_alpha"]].notna().all(axis=1)
    ones = [analysis.sample.take(np.array([i])) for i in np.flatnonzero(fitted)[:n]]
    with warnings.catch_warnings(action="ignore"):
        sncosmo_fit(ones[0], settings)
        salt, _ = cpu_time(lambda: [sncosmo_fit(one, settings) for one in ones])
    DETECTORS["pl"](ones[0], settings)
    laws, _ = cpu_time(lambda: [DETECTORS[m](one, settings) for one in ones for m in ("pl", "mpl")])
    return salt / len(ones), laws / len(ones)


def detect(bench: Bench) -> Rows:
    """Supernovae that pass every cut, from light curves to the table, on one core."""
    batch = analysable(bench.size(2000))
    salt, laws = slow_seconds(batch, bench.size(SLOW_FITS, 1))
    label = f"`sncosmo.fit_lc` ({salt:.2f} s) and emcee, 100 x 2,000, for both laws ({laws:.2f} s)"
    each = {label: salt + laws}
    for what, methods in {
        "SALT2 fit and the six published detectors": (*RESIDUAL_METHODS, *MODEL_METHODS),
        "the same and `score`": DetectorSettings().methods,
    }.items():
        pipeline = Pipeline(DetectorSettings(methods=methods))
        pipeline.run(batch)
        each[what] = cpu_time(functools.partial(pipeline.run, batch), repeats=3)[0] / len(batch)
    return [
        {"work": what, "per second": f"{1 / s:,.2f}", "ratio": f"{each[label] / s:,.0f}"}
        for what, s in each.items()
    ]


def run_campaign(bench: Bench, n: int, jobs: int) -> Cost:
    folder = bench.scratch / "run"
    return command("run", "ztf", "--n", n, "--jobs", jobs, "--out", folder, "--overwrite")


def campaign(bench: Bench, full: int = 100_000) -> Rows:
    """`eexsim run ztf`, start-up and report included."""
    n = bench.size(full, 2000)
    run_campaign(bench, 2000, 1)  # fills the caches
    costs = {jobs: run_campaign(bench, n, jobs) for jobs in (1, 2)}
    return [
        cost_row(f"{n:,} injections, `--jobs {jobs}`", cost)
        | {"speed-up": f"{costs[1].wall / cost.wall:.2f}"}
        for jobs, cost in costs.items()
    ]


def rate(bench: Bench) -> Rows:
    """`eexsim rate` on a stored campaign."""
    run_campaign(bench, n := bench.size(100_000, 2000), jobs=2)
    arguments = "rate", bench.scratch / "run", "--counts", "17/1000"
    command(*arguments)  # fills the caches
    return [cost_row(f"`rate` from {n:,} injections", command(*arguments))]


def million(bench: Bench) -> Rows:
    """The same as `campaign`, ten times as large."""
    return campaign(bench, 1_000_000)


def study(bench: Bench, *job: str) -> Rows:
    """A row for a command that takes `--n`, after a small run that fills the caches."""
    out = "--out", bench.scratch / "study", "--overwrite"
    command(*job, *out, "--n", 200)
    size = [] if bench.options.scale == 1 else ["--n", bench.size(20_000, 200)]
    return [cost_row(f"`eexsim {' '.join(job)}`", command(*job, *out, *size))]


def forecast(bench: Bench) -> Rows:
    """A forecast for four surveys, on all cores."""
    return study(bench, "forecast", "ztf", "lsst-wfd", "lsst-ddf", "ls4")


def opsim(bench: Bench) -> Rows:
    """A forecast from a year of one of Rubin's simulated logs, on all cores."""
    return study(bench, "forecast", str(data_dir() / "logs" / "baseline_v2.0_1yr.db"))


def cadence(bench: Bench) -> Rows:
    """A search for the best cadence, on all cores."""
    return study(bench, "cadence", "ztf-ii-public", "--hours", "500")


def subtypes(bench: Bench) -> Rows:
    """The subtypes' efficiency grid, on all cores."""
    return study(bench, "subtypes", "efficiency", "ztf")


def first_run(bench: Bench) -> Rows:
    """The README's first command, step by step, in a fresh clone without data or caches."""
    clone, readme = bench.scratch / "clone", (CHECKOUT / "README.md").read_text(encoding="utf-8")
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    line = next(line for line in readme.splitlines() if line.endswith("eexsim demo --census"))
    make, enter, *steps = line.split(" && ")
    scripts = {make: make} | {step: f"{enter} && {step}" for step in steps}
    names = "EEXSIM_DATA_DIR", "EEXSIM_CACHE_DIR", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"
    empty = {name: str(bench.scratch / name) for name in names} | {"PYTHONPATH": ""}
    costs = {
        f"`{step}`": program("sh", "-c", script, env=empty, cwd=clone)
        for step, script in scripts.items()
    }
    wall, cpu, memory = zip(*costs.values(), strict=True)
    costs["in all"] = Cost(sum(wall), sum(cpu), max(memory))
    costs["the demo again"] = program("sh", "-c", scripts[steps[-1]], env=empty, cwd=clone)
    return [cost_row(what, cost) for what, cost in costs.items()]


def startup(bench: Bench) -> Rows:
    """Whole commands; the median of five runs, except for the demo."""
    one, out = bench.scratch / "one", bench.scratch / "detected"
    write_lightcurves(analysable(1), one)
    seconds = {}
    for what, arguments in {
        "`eexsim --help`": ["--help"],
        "`eexsim detect` on one supernova, warm": ["detect", one, "--out", out, "--overwrite"],
    }.items():
        command(*arguments)  # fills the caches
        seconds[what] = np.median([command(*arguments).wall for _ in range(bench.size(5, 1))])
    empty = {name: str(bench.scratch / name) for name in ("NUMBA_CACHE_DIR", "EEXSIM_CACHE_DIR")}
    size = [] if bench.options.scale == 1 else ["--n", bench.size(INJECTIONS, 2000)]
    demo = ["demo", "--out", bench.scratch / "demo", *size]
    seconds["`eexsim demo`, from empty caches"] = command(*demo, env=empty).wall
    return [{"work": what, "wall time, s": f"{s:.2f}"} for what, s in seconds.items()]


def copy_ipac(folder: Path, n: int) -> pd.DataFrame:
    """Copies of real IPAC files, few of which have an excess. Returns their catalogue."""
    source = data_dir() / "ztf-91bg"
    real = pd.read_csv(source / "catalog.csv").dropna(subset="file")
    copies = real.iloc[np.arange(n) % len(real)].assign(name=[f"sn{i}" for i in range(n)])
    for name, file in zip(copies["name"], copies["file"], strict=True):
        shutil.copy(source / file, folder / f"{name}.txt")
    return copies[["name", "z"]]


def mock_ipac(folder: Path, n: int) -> pd.DataFrame:
    """The same for a real file with other times and fluxes, where 30% have a plain excess."""
    lines = (data_dir() / IPAC_TEMPLATE).read_text().splitlines()
    header = next(k for k, line in enumerate(lines) if not line.startswith("#"))
    rows = [line.split() for line in lines[header + 1 :] if not line.startswith("#")]
    table = pd.DataFrame(rows[: len(rows) // 2 * 2], columns=lines[header].strip().split(", "))
    for i in range(n):
        curve = salt_supernova(bump=0.1 * (i % 10 < 3), seed=i, days=range(45 - len(rows) // 2, 45))
        own = table.assign(
            jd=curve.mjd + 2_400_000.5,
            filter=np.where(curve.band, "ZTF_r", "ZTF_g"),
            zpdiff=23.9,
            forcediffimflux=curve.flux,
            forcediffimfluxunc=curve.fluxerr,
        )
        text = own.to_csv(sep=" ", header=False, index=False)
        (folder / f"sn{i}.txt").write_text("\n".join([*lines[: header + 1], text]))
    return pd.DataFrame({"name": [f"sn{i}" for i in range(n)], "z": Z})


def ipac(bench: Bench) -> Rows:
    """`eexsim detect` on IPAC files, and `pandas.read_csv` on them, in CPU time."""
    parse, rows = functools.partial(pd.read_csv, sep=r"\s+", comment="#"), []
    for what, write in {"real": copy_ipac, "30% with an excess": mock_ipac}.items():
        folder, catalog = bench.scratch / write.__name__, bench.scratch / "catalog.csv"
        folder.mkdir()
        write(folder, bench.size(IPAC_FILES)).to_csv(catalog, index=False)
        files = sorted(folder.iterdir())
        parsing, _ = cpu_time(lambda files=files: [len(parse(x)) for x in files], repeats=3)
        options = "--catalog", catalog, "--out", bench.scratch / "found", "--overwrite"
        command("detect", files[0], *options)  # fills the caches
        seconds = command("detect", folder, *options).cpu
        rows.append(
            {
                "files": f"{len(files)}, {what}",
                "`pandas.read_csv`, s": f"{parsing:.1f}",
                "`detect`, s": f"{seconds:.1f}",
                "ratio": round(seconds / parsing),
            }
        )
    return rows


def on_mock(bench: Bench, job: str, n: int, *options: str) -> Cost:
    """A command on supernovae in real ZTF noise, a fifth of them with an excess."""
    files = bench.scratch / "photometry.csv", bench.scratch / "catalog.csv"
    table, catalog = make_mock(Recipe(n=n, fraction=0.2))
    table.to_csv(files[0], index=False)
    catalog[["name", "z", "mwebv"]].to_csv(files[1], index=False)
    out = "--out", bench.scratch / job, "--overwrite"
    return command(job, files[0], "--catalog", files[1], *out, *options)


def census(bench: Bench) -> Rows:
    """`eexsim census` on a sample of the usual size, and on one ten times as large."""
    on_mock(bench, "census", 50)  # fills the caches
    sizes = bench.size(400, 50), bench.size(4000, 50)
    return [cost_row(f"`census` of {n:,}", on_mock(bench, "census", n)) for n in sizes]


def fit(bench: Bench) -> Rows:
    """`eexsim fit` on one supernova and on ten, with the physical models and without."""
    on_mock(bench, "fit", 1)  # fills the caches
    return [
        cost_row(f"`fit {option}` of {n}", on_mock(bench, "fit", n, option))
        for option in ("--no-models", "--models")
        for n in (1, 10)
    ]


def dr2(bench: Bench) -> Rows:
    """`eexsim detect` on a mock in the layout of ZTF SN Ia DR2, from its files to the report."""
    n = bench.size(DR2_SUPERNOVAE)
    folder = write_dr2(bench.scratch / "dr2", long_lightcurves(n))
    out = bench.scratch / "dr2-detected"
    command("detect", min((folder / "lightcurves").iterdir()), "--out", out)  # fills the caches
    cost = command("detect", folder, "--out", out, "--overwrite")
    return [cost_row(f"{n:,} supernovae of {DR2_ROWS:,} rows", cost)]


def long_lightcurves(n: int) -> LightCurves:
    """Detected supernovae in the real log, padded to `DR2_ROWS` with an earlier baseline."""
    simulator, rng, found = Simulator(), np.random.default_rng(0), []
    while sum(map(len, found)) < n:
        batch = simulator.block(seed=0, index=len(found)).lightcurves
        detections = np.bincount(batch.owner, batch.flux > 5 * batch.fluxerr, len(batch))
        found.append(batch.take(np.flatnonzero((detections >= 7) & (batch.n_points <= DR2_ROWS))))
    batch = LightCurves.concatenate(found).take(np.arange(n))
    # Each baseline row copies the band, chip and error of one of the supernova's own exposures.
    first, place = (
        batch.offsets[:-1, None],
        np.arange(DR2_ROWS) - DR2_ROWS + batch.n_points[:, None],
    )
    rows, is_own = (first + place % batch.n_points[:, None]).ravel(), (place >= 0).ravel()
    earlier = (batch.mjd[first] + place * 0.6).ravel()
    return replace(
        batch,
        offsets=np.arange(n + 1) * DR2_ROWS,
        mjd=np.where(is_own, batch.mjd[rows], earlier),
        flux=np.where(is_own, batch.flux[rows], rng.normal(0, batch.fluxerr[rows])),
        **{name: getattr(batch, name)[rows] for name in ("band", "fluxerr", "is_limit", "chip")},
    )


def main() -> None:
    usual = [first_run, startup, census, fit, simulate, detect, ipac, dr2]
    usual += [campaign, rate, forecast, cadence, subtypes]
    sections = {part.__name__: part for part in (*usual, opsim, million)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--scale", type=float, default=1.0, help="share of the full sizes")
    add_peer_options(parser)
    options = parser.parse_args()
    if unknown := sorted({*options.sections} - {*sections}):
        parser.error(f"no section {unknown[0]}; there are {', '.join(sections)}")
    print(hardware() + f" Scaled by {options.scale:g}." * (options.scale != 1))
    for name in options.sections or [part.__name__ for part in usual]:
        with tempfile.TemporaryDirectory() as scratch:
            table = markdown(sections[name](Bench(options, Path(scratch))))
        print(f"\n### {name}\n\n{sections[name].__doc__}\n\n{table}", flush=True)


if __name__ == "__main__":
    main()
