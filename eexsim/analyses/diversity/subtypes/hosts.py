"""Host galaxies by subtype (Dimitriadis et al. 2025, section 5.3)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.subtypes import figures
from eexsim.analyses.diversity.subtypes.host_properties import PLANES, PROPERTIES
from eexsim.analyses.diversity.subtypes.ks import ks_2d
from eexsim.analyses.diversity.tables import (
    TableResult,
    numbers,
    plain_table,
    require_columns,
)
from eexsim.core.errors import EexsimError
from eexsim.core.ks import ks_test
from eexsim.core.settings import Settings
from eexsim.photometry.subtypes import NORMAL, in_order, standard_subtype, subtypes_of
from eexsim.report.page import Page
from eexsim.results import Outputs

_MIN_HOSTS = 3


class HostSettings(Settings):
    """Which hosts are compared, and with which."""

    reference: str = Field(NORMAL, description="The subtype that the others are compared with.")
    z_max: float | None = Field(None, gt=0, description="Highest redshift; unset keeps all.")
    permutations: int = Field(1999, ge=99, le=20_000, description="Shuffles per 2-D test.")
    seed: int = Field(0, ge=0, description="Seed of the shuffles.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HostComparison(TableResult):
    """`table` holds the tests, `medians` each subtype's medians and `hosts` the rows used."""

    medians: pd.DataFrame
    hosts: pd.DataFrame

    def answer(self) -> str:
        tests = self.table.dropna(subset="p_value")
        if tests.empty:
            return "No subtype has enough hosts for a test."
        best = tests.loc[tests["p_value"].idxmin()]
        return (
            f"The hosts of {best['subtype']} supernovae differ most from those of "
            f"{best['reference']} ones, in {best['property']} (p = {best['p_value']:.2g}). "
            f"{(tests['p_value'] < 0.05).sum()} of {len(tests)} tests have p below 0.05."
        )

    def details(self) -> str:
        return plain_table(self.table, digits=3)

    def findings(self) -> dict[str, Any]:
        return {"tests": self.table.to_dict("records")}

    def outputs(self) -> Outputs:
        return {"tests.csv": self.table, "medians.csv": self.medians}

    def page(self) -> Page:
        page, hosts = Page("Hosts by subtype", "Kolmogorov-Smirnov tests", LABELS), self.hosts
        page.table(self.table, "In two dimensions, the p-value is from permutations.")
        for x, y in (plane for plane in PLANES if set(plane) <= set(hosts)):
            caption = "Colour against stellar mass."
            page.figure(figures.plane_figure(hosts, x, y), f"{x}_{y}", caption)
        for name in (name for name in PROPERTIES if name in hosts):
            page.figure(
                figures.distribution_figure(hosts, name), name, "The share below each value."
            )
        page.table(self.medians)
        return page


def _test(own: np.ndarray, other: np.ndarray, settings: HostSettings) -> dict[str, float]:
    if min(len(own), len(other)) < _MIN_HOSTS:
        return {}
    if own.shape[1] == 2:
        return ks_2d(own, other, settings.permutations, settings.seed)._asdict()
    outcome = ks_test(own[:, 0], other[:, 0])
    return {"statistic": outcome.statistic, "p_value": outcome.pvalue}


def compare_hosts(
    catalog: pd.DataFrame, settings: HostSettings | None = None, source: str = "catalogue"
) -> HostComparison:
    """KS tests of each subtype against the reference, in each property and mass-colour plane."""
    settings = settings or HostSettings()
    require_columns(catalog, ["subtype", *(["z"] if settings.z_max else [])], source)
    if settings.z_max:
        catalog = catalog[numbers(catalog, "z") <= settings.z_max]
    values = pd.DataFrame({name: numbers(catalog, name) for name in PROPERTIES}, catalog.index)
    values = values.where(np.isfinite(values)).dropna(axis=1, how="all")
    if values.empty:
        raise EexsimError(f"{source}: no supernova has a value in any of {', '.join(PROPERTIES)}")
    subtype, reference = subtypes_of(catalog), standard_subtype(settings.reference)
    others = [name for name in in_order(subtype) if name != reference]
    if not others or reference not in set(subtype):
        found = ", ".join(in_order(subtype))
        raise EexsimError(f"{source}: needs {reference} and another subtype, but has {found}")

    tested = [[name] for name in values] + [list(p) for p in PLANES if set(p) <= set(values)]
    rows = []
    for name in others:
        for columns in tested:
            own, other = (
                values.loc[subtype == group, columns].dropna().to_numpy()
                for group in (name, reference)
            )
            sizes = {"n": len(own), "reference": reference, "n_reference": len(other)}
            test = _test(own, other, settings)
            rows.append({"subtype": name, "property": " + ".join(columns), **sizes, **test})
    table = pd.DataFrame(rows)
    table = table.reindex(columns=[*table.columns[:5], "statistic", "p_value", "p_approximate"])

    warnings = []
    if skipped := table["p_value"].isna().sum():
        warnings.append(f"{skipped} test(s) are empty: a sample has fewer than {_MIN_HOSTS} hosts.")
    if (count := table["p_value"].count()) > 1:
        warnings.append(f"The p-values are not corrected for making {count} tests.")
    medians = values.groupby(subtype).agg(["count", "median", "std"]).loc[in_order(subtype)]
    return HostComparison(
        table=table,
        medians=medians.stack(0).rename_axis(["subtype", "property"]).reset_index(),
        hosts=values.assign(subtype=subtype),
        warnings=tuple(warnings),
    )
