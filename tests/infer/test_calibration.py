"""A quick run of scripts/validate_posterior.py's main test, on tables without light curves."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from mock_tables import FIVE_GROUPS, campaign_table
from scipy.stats import kstest

SCRIPT = Path(__file__).parents[2] / "scripts" / "validate_posterior.py"


@pytest.mark.slow
def test_the_truth_has_uniform_ranks_in_independent_mock_samples():
    script, rng = runpy.run_path(str(SCRIPT)), np.random.default_rng(0)
    tables = {name: campaign_table(rng, 30_000, FIVE_GROUPS) for name in ("first", "second")}
    scenario = script["Scenario"]("prior", None, options={"match": "never", "effort": 0.02})
    rows = script["try_scenario"](scenario, tables, mocks=60)
    assert set(rows["statistic"]) == {"best", "pattern", "score"}
    for _, mocks in rows.groupby("statistic"):
        summary = script["summarise"](mocks)
        assert kstest(mocks["rank"], "uniform").pvalue > 0.01
        assert 0.56 < summary["in 68%"] < 0.8 and summary["in 95%"] > 0.88
        assert summary["half-width"] < 0.15 and summary["no fit"] < 0.05
