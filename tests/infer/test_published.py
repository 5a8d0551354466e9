import numpy as np
import pandas as pd
import pytest
from mock_tables import campaign_table

from eexsim.infer import efficiency, published
from eexsim.infer.trials import Trials


def test_rates_stand_beside_the_papers_at_the_same_redshifts():
    trials = Trials.of(campaign_table(np.random.default_rng(0), 500))
    rates = published.rates_beside_paper(efficiency.probabilities(trials)).set_index("method")
    assert rates["paper, observed"].dropna().to_dict() == {"best": pytest.approx(13 / 645)}
    assert rates.loc["best", "paper, all z"] == pytest.approx(17 / 1792)


def test_the_cut_flows_end_at_the_same_redshifts():
    flow = efficiency.cut_flow(pd.DataFrame({"status": ["analysed"] * 3 + ["no_early_data"]}))
    last = published.cut_flow_beside_paper(flow).iloc[-1]
    assert last[["cut", "ours", "paper"]].tolist() == ["z <= 0.06", 3, 645]
