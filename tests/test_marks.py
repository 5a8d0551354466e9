"""Marks files as reports, spreadsheets and people save them."""

import pandas as pd
import pytest
from made_up import salt_supernova

from eexsim import api
from eexsim.marks import read_marks
from eexsim.photometry.lightcurves import LightCurves
from eexsim.results import Job

META = pd.DataFrame(
    {
        "name": ["SN 2018oh", "007", "#2", "=x", "ZTF18aa", "NA", "twin", "TWIN"],
        "iau_name": [None] * 4 + ["2018abc"] + [None] * 3,
    }
)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "marks.csv").write_bytes(text.encode(encoding))
    job = Job("detect")
    return read_marks(tmp_path / "marks.csv", META, job), job.warnings


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('name,mark,note\r\n"007","reject","é, 5; #1"\r\n#2,"","\'=A1"\r\n', "utf-8-sig"),
        ('name,mark,note\r\n7,reject,"é, 5; #1"\r\n#2,,\'=A1\r\n,,\r\n', "cp1252"),
        ('Name;Mark;Note\r\n7;Rejected ;"é, 5; #1"\r\n#2;;\'=A1\r\n', "utf-8-sig"),
        ("name\tmark\tnote\r\n7\treject\té, 5; #1\r\n#2\t\t=A1\r\n", "utf-16"),
    ],
)
def test_a_file_survives_a_spreadsheet(tmp_path, text, encoding):
    marks, warnings = read(tmp_path, text, encoding)
    assert marks.entries == {"007": ("reject", "é, 5; #1"), "#2": ("", "=A1")} and not warnings


def test_no_note_is_taken_for_layout(tmp_path):
    marks, _ = read(
        tmp_path, 'name,mark,note\n007,accept,mag\nNA,reject,"one\n# two"\n"#2,,""a, b"""'
    )
    assert marks.entries == {
        "NA": ("reject", "one\n# two"),
        "007": ("accept", "mag"),
        "#2": ("", "a, b"),
    }


def test_other_spellings_match_and_the_rest_is_named(tmp_path):
    names = ["2018OH", "'=x", "SN2018abc", "twin", "Twin", "nobody"]
    marks, warnings = read(tmp_path, "name,mark\n" + "".join(f"{x},reject\n" for x in names))
    assert META["name"][marks.rejects(META)].tolist() == ["SN 2018oh", "=x", "ZTF18aa", "twin"]
    assert marks.unmatched == ("Twin", "nobody") and "(Twin, nobody)" in warnings[0]


def test_a_file_without_marks_is_a_warning(tmp_path):
    marks, warnings = read(tmp_path, "name,mark,note\r\n", "utf-8-sig")
    assert not marks.entries and "holds no marks" in warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,z\n007,0.1\n", "needs the columns name and mark"),
        ("name,mark\n007,maybe\n", "'007' is marked 'maybe'"),
        ("name,mark\n007,accept\n7,reject\n", "rows for '007' that differ"),
        ("name,mark\n007,accept\n,reject\n", "has no name"),
        ("name,mark,note\n007,accept,a, b\n", "too many cells"),
        ('name,mark,note\n007,accept,"open\nNA,reject,\n', "cannot be read"),
        ("", "needs the columns"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(api.EexsimError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("job", "message"), [("census", "5 rejected"), ("fit", "rejected in your")]
)
def test_rejecting_everything_is_an_error(cli, tmp_path, job, message):
    curves = LightCurves.concatenate([salt_supernova(f"sn{k}", seed=k) for k in range(5)])
    curves.to_frame().assign(z=0.03).to_csv(tmp_path / "all.csv", index=False)
    curves.meta.assign(mark="reject").to_csv(tmp_path / "marks.csv", index=False)
    options = "--marks", tmp_path / "marks.csv", "--out", tmp_path / "out"
    outcome = cli(job, tmp_path / "all.csv", *options)
    assert outcome.code == 2 and message in outcome.err
