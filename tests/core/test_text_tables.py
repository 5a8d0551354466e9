import json

import numpy as np
import pandas as pd
import pytest

from eexsim.core.errors import EexsimError
from eexsim.core.outputs import safe_file_stem, to_json
from eexsim.core.text_tables import read_csv, write_csv


def test_a_table_comes_back_exactly(tmp_path):
    names = ["=1+1", "'=x", "NA", "007", 'a,"b"', "é"]
    flags = pd.array([True, False, None] * 2, dtype="boolean")
    table = pd.DataFrame({"name": names, "t": 59000 + np.arange(6) / 7, "flag_pl": flags})
    write_csv(table, tmp_path / "t.csv")
    assert read_csv(tmp_path / "t.csv").to_dict() == table.to_dict()
    assert "\n=" not in (tmp_path / "t.csv").read_text(encoding="utf-8")


def test_an_empty_file_is_named(tmp_path):
    (tmp_path / "t.csv").touch()
    with pytest.raises(EexsimError, match=r"t\.csv"):
        read_csv(tmp_path / "t.csv")


def test_file_stems_are_harmless_and_distinct():
    stems = [safe_file_stem(name) for name in ("../a", "a/", "a", "")]
    assert len(set(stems)) == 4
    assert all(stem.replace("_", "").isalnum() for stem in stems)


def test_json_is_strict():
    assert json.loads(to_json({"x": np.array([1, np.nan])})) == {"x": [1, None]}
