"""What the results of this package share, and checks on the tables that users bring."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from eexsim.analyses.diversity.labels import LABELS
from eexsim.config import Config
from eexsim.core.errors import EexsimError, first_few
from eexsim.core.settings import Increasing
from eexsim.core.toml import to_toml
from eexsim.models.salt import load_salt
from eexsim.report.labels import in_words
from eexsim.results import Result

_FAILED_COVERAGE = ("unreadable", "no_redshift", "no_fit", "no_coverage")


_Phase = Annotated[float, Field(ge=-20, le=50)]
PhaseRange = Annotated[tuple[_Phase, _Phase], Increasing]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TableResult(Result):
    """A result with one main table."""

    table: pd.DataFrame

    def _config_with(self, changes: Mapping[str, Any]) -> str:
        """The job's configuration with what it measured, as TOML."""
        return to_toml(Config.parse(self.record["config"]).replace(changes))


def plain_table(table: pd.DataFrame, digits: int = 4) -> str:
    """A table for a terminal."""
    return in_words(table, LABELS).to_string(
        index=False, na_rep="", float_format=f"{{:.{digits}g}}".format
    )


def require_columns(table: pd.DataFrame, columns: Iterable[str], source: str) -> None:
    """Refuse a table that lacks any of `columns`."""
    if missing := [column for column in columns if column not in table]:
        found = ", ".join(map(str, table.columns[:30]))
        raise EexsimError(f"{source}: add the column(s) {', '.join(missing)}. It has {found}.")


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats: NaN for empty cells, and throughout if the column is absent."""
    if column not in table:
        return np.full(len(table), np.nan)
    try:
        return pd.to_numeric(table[column]).to_numpy(dtype=float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise EexsimError(f"column {column}: expected numbers or empty cells ({error})") from None


def with_peak_magnitudes(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """A catalogue of x0, x1 and c with the `peak_mag` that the pipeline would give them."""
    if {"peak_mag", "abs_mag"} <= set(table):  # uncalibrated photometry has no absolute magnitude
        return table.assign(peak_mag=table["peak_mag"].where(table["abs_mag"].notna()))
    if "peak_mag" in table or not {"x0", "x1", "c"} <= set(table):
        return table
    values = (numbers(table, name) for name in ("x0", "x1", "c"))
    return table.assign(peak_mag=load_salt(model).peak_magnitude(*values))


def records(table: pd.DataFrame, key: str) -> dict[str, dict[str, Any]]:
    """A table for JSON, by its column `key`."""
    return table.set_index(key).to_dict("index")


def passed_coverage(table: pd.DataFrame) -> np.ndarray:
    """Rows that passed the coverage cut, by eexsim's `status` or DR2's `lccoverage_flag`."""
    if "status" in table:
        return ~table["status"].isin(_FAILED_COVERAGE).to_numpy()
    if "lccoverage_flag" in table:
        return numbers(table, "lccoverage_flag") == 1
    return np.ones(len(table), dtype=bool)


def apply_cuts(cuts: dict[str, np.ndarray]) -> tuple[np.ndarray, pd.DataFrame]:
    """The first of `cuts` that each row fails (empty if none), and the number left after each."""
    kept = np.logical_and.accumulate(list(cuts.values()))
    failed = np.select(list(~kept), list(cuts), "")
    left = [len(failed), *kept.sum(axis=1)]
    return failed, pd.DataFrame({"cut": ["all", *cuts], "left": left})


def unfitted_warnings(names: pd.Series, reasons: pd.Series) -> list[str]:
    """One warning for each reason why supernovae have no fit."""
    return [
        f"{len(group)} supernova(e) could not be fitted ({reason}): {first_few(group, 5)}."
        for reason, group in names.groupby(reasons.astype(str))
    ]
