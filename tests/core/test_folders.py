import json

import pytest

from eexsim.analyses.folders import claim_folder
from eexsim.campaign.journal import _PLAN
from eexsim.campaign.store import STORE_NAME, UNFINISHED
from eexsim.core.errors import EexsimError

FOLDERS = [
    ("run", [STORE_NAME], {}),
    ("run", [f"{UNFINISHED}/{_PLAN}"], {}),
    ("run", [], {"shard": "1/1"}),
    ("twins", ["detections.csv", "posterior.csv", "twins.csv"], {}),
    ("detect", ["detections.csv"], {}),
    ("rate", ["posterior.csv"], {}),
    ("logs inspect", [], {"by_band": {}}),
    ("template fit", ["fits.csv"], {"command": "template fit"}),
]


def fill(folder, files, summary):
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    (folder / "summary.json").write_text(json.dumps(summary))


@pytest.mark.parametrize(("owner", "files", "summary"), FOLDERS)
def test_only_its_own_command_overwrites_a_folder(tmp_path, owner, files, summary):
    fill(tmp_path, files, summary)
    assert claim_folder(tmp_path, owner, overwrite=True) == tmp_path
    for other in {command for command, *_ in FOLDERS} - {owner}:
        with pytest.raises(EexsimError, match="another command's results"):
            claim_folder(tmp_path, other, overwrite=True)


def test_a_summary_of_unknown_origin_is_kept(tmp_path):
    fill(tmp_path, [], {"mine": 1})
    with pytest.raises(EexsimError, match="another command's results"):
        claim_folder(tmp_path, "detect", overwrite=True)
