"""One census that most tests share, and one calm sample that others spoil."""

import warnings

import numpy as np
import pandas as pd
import pytest
from made_up import write_bumps

from eexsim import api
from eexsim.analyses.census.injection import SampleInjector
from eexsim.analyses.census.measure import measure
from eexsim.analyses.census.sample import choose, name_samples
from eexsim.analyses.demo.census import mock_sample
from eexsim.rise.pooling.learning import learn_population
from eexsim.rise.population import default_population
from eexsim.rise.shapes import POWER_LAW


@pytest.fixture(scope="session")
def two_samples(tmp_path_factory):
    """A folder without excesses, and one in which 60% have one and the errors are too small.

    Their host masses differ, and the user has a family of such bumps and one of far higher ones.
    """
    root, truths = tmp_path_factory.mktemp("samples"), []
    for name, fraction, understated in (("calm", 0.0, 1), ("flashy", 0.6, 2)):
        mock = mock_sample(130, seed=understated, fraction=fraction)
        table = mock.lightcurves.to_frame()
        table = table.assign(name=name + table["name"], fluxerr=table["fluxerr"] / understated)
        mass = np.random.default_rng(0).normal(8 + 1.5 * understated, 0.2, len(mock.truth))
        truths.append(mock.truth.assign(name=name + mock.truth["name"], host_logmass=mass))
        (root / name).mkdir()
        table.to_csv(root / name / "photometry.csv", index=False)
        truths[-1][["name", "z", "mwebv", "host_logmass"]].to_csv(
            root / name / "catalog.csv", index=False
        )
    families = write_bumps(root / "bumps", [0.09, 0.12, 0.15]), write_bumps(root / "towers", [0.6])
    with warnings.catch_warnings(action="ignore", category=api.EexsimWarning):
        result = api.census(
            [root / "calm", root / "flashy"],
            root / "out",
            family=families[0],
            config=api.load_config("ztf", {"population.custom.towers.source": str(families[1])}),
            magnitude_limit=19.0,
            settings={"injections": 200, "sweeps": 60, "grid": "builtin"},
            jobs=1,
        )
    truth = pd.concat(truths).set_index("name").loc[result.supernovae["name"]].reset_index()
    return root / "out", result, truth.assign(height=truth["true_excess_amplitude"].fillna(0))


@pytest.fixture(scope="session")
def calm():
    """A `SampleInjector` of about 50 smooth supernovae."""
    curves = mock_sample(130, seed=5, fraction=0.0).lightcurves
    prepared = choose(curves, name_samples(curves, curves), None, api.load_config()).prepared
    fitter = learn_population([own.window for own in prepared], default_population(POWER_LAW), 5.0)
    return SampleInjector(prepared, measure(fitter, [], 40, np.random.default_rng(0)))
