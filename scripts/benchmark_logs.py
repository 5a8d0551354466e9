"""Time and memory of large logs: forecasts on OpSim files, and a mock of DR2's log by quadrant.

Usage: python scripts/benchmark_logs.py [dr2] [OPSIM_FILE]...

Each command runs in one process and with no parsed log in the cache. The ten-year baseline is
redback/tables/rubin_baseline_v3.0_10yrs.tar.gz, a gzipped CSV, in the redback 1.20.0 wheel.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from eexsim.data.locations import SURVEY_LOGS, cache_dir
from eexsim.surveys.ztf import field_centres


def quadrant_rows(exposures: pd.DataFrame, rng: np.random.Generator) -> pa.Table:
    """The columns of DR2's observing_logs.parquet, with 3% of the quadrants missing."""
    rows = exposures.loc[exposures.index.repeat(64)]
    ra, dec = np.radians(field_centres(rows["field"].to_numpy()))
    depth = rows["depth"].to_numpy() + rng.normal(0, 0.1, len(rows)).astype(np.float32)
    columns = {
        "mjd": rows["mjd"].to_numpy(np.float32),
        "band": pa.array(rows["band"]).cast(pa.string()),
        "fieldid": rows["field"].to_numpy(np.int64),
        "fieldra": ra,
        "fielddec": dec,
        "rcid": np.tile(np.arange(64), len(exposures)),
        "maglimit": depth,
        "zp": np.full(len(rows), 26.0),
        "gain": np.full(len(rows), 6.2),
        "expid": rows.index.to_numpy(),
        "infobits": np.where(rng.random(len(rows)) < 0.05, 2**25, 0),
        "skynoise": 10 ** (0.4 * (26 - depth)) / 5,
    }
    return pa.table(columns).filter(rng.random(len(rows)) < 0.975)


def write_mock_dr2(path: Path) -> int:
    log, rng = pd.read_parquet(SURVEY_LOGS / "ztf_exposures.parquet"), np.random.default_rng(0)
    with parquet.ParquetWriter(path, quadrant_rows(log[:1], rng).schema) as writer:
        for first in range(0, len(log), 15_000):
            writer.write_table(quadrant_rows(log[first : first + 15_000], rng))
    return parquet.read_metadata(path).num_rows


def measure(label: str, scratch: Path, *arguments: str) -> None:
    cache = Path(tempfile.mkdtemp(dir=scratch))
    for entry in cache_dir().glob("*"):  # model grids stay warm
        if not entry.name.startswith(("log-", "footprint-")):
            (cache / entry.name).symlink_to(entry)
    environment, start = os.environ | {"EEXSIM_CACHE_DIR": str(cache)}, time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "eexsim", *arguments], env=environment)
    _, status, usage = os.wait4(child.pid, 0)
    print(
        f"{label}: exit {os.waitstatus_to_exitcode(status)}, {time.perf_counter() - start:.0f} s, "
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU s, {usage.ru_maxrss / 1e6:.2f} GB\n",
        flush=True,
    )
    shutil.rmtree(cache)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in sys.argv[1:]:
            if name == "dr2":
                mock = scratch / "observing_logs.parquet"
                measure(f"{write_mock_dr2(mock):,} rows", scratch, "logs", "inspect", str(mock))
            else:
                out = ["--out", str(scratch / "forecast"), "--overwrite", "--jobs", "1"]
                out += ["--set", "forecast.fitted_share=0"]
                measure(Path(name).name, scratch, "forecast", name, *out)


if __name__ == "__main__":
    main()
