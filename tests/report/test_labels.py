import pandas as pd
import pytest

from eexsim.report.labels import column_label, in_words, typeset
from eexsim.report.page import Page


@pytest.mark.parametrize(
    ("column", "label"),
    [
        ("z", "Redshift"),
        ("t0_err", "Maximum (MJD), error"),
        ("mpl", "Modified power law"),
        ("area (deg2)", "Area (deg2)"),
        ("g - r", "g - r"),
        ("lsst-wfd", "lsst-wfd"),
    ],
)
def test_a_column_gets_words(column, label):
    assert column_label(column) == label


def test_a_tables_own_labels_come_first(tmp_path):
    table = pd.DataFrame({"n": [1], "z": [0.1], "gap": [2.0]})
    assert list(in_words(table, {"n": "Nights"})) == ["Nights", "Redshift", "Gap"]
    page = Page("Log", labels={"gap": "Gap (d)", "n": "Visits"})
    page.table(table, labels={"n": "Nights"})
    page.write(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert all(f">{label}</button>" in text for label in ("Nights", "Redshift", "Gap (d)"))


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("In ztfg, uvotw2 (bessellb).", "In ZTF g, UVOT W2 (Bessell B)."),
        ("-19.4 +- 0.4; see `eexsim fit`", "-19.4 ± 0.4; see “eexsim fit”"),
        *((typed, typed) for typed in ("give --band ztfg", "a/ztfg ztfg.csv x=ztfg", "SN+-1 tess")),
        ("offsets = {ztfg = 1, ztfr = 2}", "offsets = {ztfg = 1, ztfr = 2}"),
    ],
)
def test_a_page_prints_words_but_keeps_what_is_typed(text, printed):
    assert typeset(text) == printed
