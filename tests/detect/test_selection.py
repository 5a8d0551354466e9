from dataclasses import replace

import numpy as np
import pytest
from made_up import PEAK, from_rows, salt_supernova

from eexsim.core.errors import EexsimError
from eexsim.detect.cuts.coverage import passes_coverage
from eexsim.detect.cuts.first_detection import find_first_detection
from eexsim.detect.pipeline import detect
from eexsim.detect.prepare import prepare
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.lightcurves import LightCurves

CUTS_ONLY = DetectorSettings(methods=())
T0 = np.array([PEAK])


def nights(first_day, **patterns):
    """One character a night: D is a detection, . a non-detection, and a space no observation."""
    rows = [
        (PEAK + first_day + night, f"ztf{band}", 10.0 if mark == "D" else 0.0)
        for band, pattern in patterns.items()
        for night, mark in enumerate(pattern)
        if mark != " "
    ]
    return prepare(from_rows(*zip(*rows, strict=True), 1.0, z=1e-9), CUTS_ONLY)


@pytest.mark.parametrize(
    ("first_day", "patterns", "day", "rule"),
    [
        (-20, {"g": "..DDD"}, -18, 1),
        (-20, {"g": "..D..DD"}, -15, 1),
        (-20, {"g": "...DD", "r": "..DDD"}, -18, 1),
        (-20, {"g": ".DDDD", "r": "...DD"}, -17, 1),
        (-22, {"g": "..D..D.DD"}, -17, 2),
        (-20, {"g": "D.DD"}, -18, 3),
        (-28, {"g": "..DDDDD"}, -24, 3),
        (-20, {"g": "D.D.D"}, np.nan, 0),
        (-1, {"g": "..DD"}, np.nan, 0),
    ],
)
def test_first_detection_rules(first_day, patterns, day, rule):
    settings = CUTS_ONLY.first_detection.replace({"earliest_phase": -24.5})
    found = find_first_detection(nights(first_day, **patterns), T0, settings)
    assert found.mjd - PEAK == pytest.approx([day], nan_ok=True)
    assert found.rule == [rule]


@pytest.mark.parametrize(
    ("patterns", "passes"),
    [
        ({"g": "DD  DD", "r": "    DDD"}, True),
        ({"g": "DD  DD", "r": "    DD"}, False),
        ({"g": "D   DDD", "r": "    DDD"}, False),
        ({"g": "DDD D", "r": "DDD"}, False),
        ({"g": "DDD DDDD", "r": "........"}, False),
    ],
)
def test_coverage_criteria(patterns, passes):
    assert passes_coverage(nights(-3, **patterns), T0, CUTS_ONLY.coverage) == [passes]


def test_every_supernova_gets_a_row_with_the_first_cut_that_it_fails():
    good = salt_supernova("good")
    empty = good.keep_rows(good.mjd < 0)
    batch = LightCurves.concatenate(
        [
            replace(empty, meta=empty.meta.assign(problem="broken")),
            replace(good, meta=good.meta.assign(z=np.nan)),
            replace(good, meta=good.meta.assign(z=-0.01)),
            empty,
            from_rows([PEAK], "ztfg", 100, 1),
            salt_supernova(days=np.arange(5, 40)),
            salt_supernova(days=[-30, -27, -16, -8, -4, 3, 8, 13]),
            good,
        ]
    )
    table = detect(batch, DetectorSettings(methods=("salt", "pl")))
    assert list(table["status"]) == [
        "unreadable",
        *2 * ["no_redshift"],
        *2 * ["no_fit"],
        "no_coverage",
        "no_early_data",
        "analysed",
    ]
    assert table["flag_best"].notna().tolist() == 7 * [False] + [True]
    assert table["n_points"].tolist() == batch.n_points.tolist()


def test_a_supernova_seen_only_after_maximum_has_no_first_detection():
    settings = CUTS_ONLY.replace({"coverage.enabled": False})
    assert (
        detect(salt_supernova(days=np.arange(5, 40)), settings)["status"][0] == "no_first_detection"
    )


@pytest.mark.parametrize(("z", "band"), [(0.05, "lsstg"), (0.35, "lsstr"), (0.75, "lssti")])
def test_the_search_band_follows_the_rest_frame(z, band):
    supernova = salt_supernova(
        z=z, bands=("lsstg", "lsstr", "lssti"), sky=0.01, days=np.arange(-45, 60)
    )
    assert detect(supernova, CUTS_ONLY)["search_band"][0] == band


def test_the_catalogue_can_supply_the_fit_and_the_coverage():
    settings = CUTS_ONLY.replace({"salt_fit.source": "catalog", "coverage.source": "catalog"})
    batch = LightCurves.concatenate([salt_supernova(), salt_supernova()])
    with pytest.raises(EexsimError, match="catalogue with t0, x0"):
        detect(batch, settings)
    given = {"catalog_t0": PEAK + 1, "catalog_x0": 4e-3, "catalog_x1": 0.5, "catalog_c": 0.1}
    table = detect(
        replace(batch, meta=batch.meta.assign(**given, lccoverage_flag=[1, np.nan])), settings
    )
    assert table.loc[0, ["t0", "x0", "x1", "c"]].tolist() == list(given.values())
    assert list(table["status"]) == ["analysed", "no_coverage"]


def test_a_late_first_rule_can_give_way_to_an_earlier_confirmed_detection():
    nightly = nights(-20, g="DDDDDDDD", r="    ..DD")
    settings = CUTS_ONLY.first_detection
    assert find_first_detection(nightly, T0, settings).mjd - PEAK == pytest.approx([-14])
    found = find_first_detection(nightly, T0, settings.replace({"earliest_confirmed": True}))
    assert (found.mjd[0] - PEAK, found.rule[0]) == (pytest.approx(-20), 3)
