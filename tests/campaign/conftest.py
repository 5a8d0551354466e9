import pytest
from injecting import config

from eexsim.analyses.campaigns import report as campaign_report
from eexsim.campaign.runner import inject_and_detect


@pytest.fixture(scope="package")
def serial():
    """The table of the small campaign, computed in this process and never stored."""
    return inject_and_detect(config(), jobs=1)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing the report takes longer than a small campaign, and has its own tests."""

    def write(campaign, folder):
        for name in ("summary.json", "report.html"):
            (folder / name).write_text(f'{{"n": {len(campaign)}}}')

    monkeypatch.setattr(campaign_report, "write_campaign_report", write)


@pytest.fixture
def computed(monkeypatch):
    """The numbers of the blocks that this process analyses."""
    from eexsim.campaign.engine import Engine

    numbers, run = [], Engine.run

    def counting(self, task, injections=None):
        numbers.append(task.number)
        return run(self, task, injections)

    monkeypatch.setattr(Engine, "run", counting)
    return numbers
