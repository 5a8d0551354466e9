"""The ZTF plans and the real log under the conditions of Magee et al. (2022), beside their figures.

Usage: python scripts/compare_ztf_plans.py [N]

Conditions: z <= 0.1, |b| > 15 deg, their labelling and mix of TURTLS models, no SALT tail, and two
exposures at 5 sigma. Needs the data set turtls.
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd

from eexsim.models.excess import ExcessDefinition
from eexsim.simulate.settings import PopulationSettings
from eexsim.simulate.simulator import Simulator
from eexsim.surveys.settings import SurveySettings

PUBLISHED = {
    "ztf": "recovered 56%",
    "ztf-i-public": "median 8-10 d; within 3 d 1.5% (no excess), 5.6-7.3% (excess)",
    "ztf-ii-public": "median 1 d less; 2.3%, 8.4-11.1%; 50% more young supernovae",
    "ztf-high-cadence": "recovered 90%; median 4-5 d; within 3 d 12%, 32-35%",
}
POPULATION = PopulationSettings(
    z_max=0.1,
    tail=False,
    excess_fraction=243 / 313,
    smooth_weights={"nickel": 31, "double_detonation": 39},
    excess_weights={"companion": 96, "double_detonation": 129, "clump": 18},
)
# The limits that ZTF quotes for difference images (diffmaglim) are 0.45 mag shallower than the
# noise of forced photometry implies. Neither choice below is among the paper's stated conditions.
VARIANTS = {
    "measured depths": (0.0, 0.0),
    "quoted limits": (-0.45, 0.0),
    "quoted limits, host dust": (-0.45, 0.11),
}
# Their high-cadence simulation is short, over fields in season; we take April to October.
IN_SEASON = {"start": 58_220, "duration": 190}


def first_detections(survey: SurveySettings, host_ebv: float, n: int) -> pd.DataFrame:
    """Each supernova's class, and its rest-frame age at the first of two detections, or NaN."""
    population = POPULATION.replace({"host_ebv_mean": host_ebv})
    simulator = Simulator(survey, population, excess=ExcessDefinition(labelling="magee"))
    tables = []
    for lightcurves, truth in simulator.blocks(seed=0, n=n):
        seen = lightcurves.flux >= 5 * lightcurves.fluxerr
        times = pd.Series(lightcurves.mjd[seen]).groupby(lightcurves.owner[seen])
        first = times.min()[times.size() >= 2].reindex(truth.index)
        age = (first - truth["t_exp"]) / (1 + truth["z"])
        tables.append(truth[["magee_class", "has_excess"]].assign(age=age))
    return pd.concat(tables, ignore_index=True)


def describe(table: pd.DataFrame) -> dict[str, str]:
    found = table.dropna(subset="age")
    medians = found.groupby("magee_class", observed=True)["age"].median()
    young = (found["age"] <= 3).groupby(found["has_excess"]).mean()
    return {
        "recovered": f"{len(found) / len(table):.0%}",
        "median age by class": f"{medians.min():.1f}-{medians.max():.1f} d",
        "within 3 d: no excess": f"{young[False]:.1%}",
        "excess": f"{young[True]:.1%}",
        "of all injected": f"{np.mean(table['age'] <= 3):.2%}",
    }


def main() -> None:
    n, rows = int(sys.argv[1]) if len(sys.argv) > 1 else 40_000, {}
    for name in PUBLISHED:
        plan = IN_SEASON if name == "ztf-high-cadence" else {}
        for variant, (shift, host_ebv) in VARIANTS.items():
            survey = SurveySettings(
                log=name, min_galactic_latitude=15, plan=plan, depth_shift=shift
            )
            rows[name, variant] = describe(first_detections(survey, host_ebv, n))
    print(pd.DataFrame(rows).T.rename_axis(["survey", "variant"]).to_string())
    print("\nMagee et al.:", *(f"  {name}: {text}" for name, text in PUBLISHED.items()), sep="\n")


if __name__ == "__main__":
    main()
