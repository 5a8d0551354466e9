"""The pages of `detect`, `census` and `fit`, used in a browser as an astronomer would."""

import contextlib
import csv
import io
import json
import re
from dataclasses import replace
from urllib.parse import quote

import browser as browsers
import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from made_up import PEAK, Z, salt_supernova

from eexsim.analyses.census.checks import Check
from eexsim.api import census, detect, fit
from eexsim.config import load_config
from eexsim.core.text_tables import read_csv
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.page import Page
from eexsim.report.viewer import plot_data

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

ODD_NAMES = [
    "</script><script>alert(1)</script>",
    '"it\'s" <!-- &amp; 100% #1+2',
    "超新星 é\u2028★",
]
WHOLE, PULLS = "#viewer-whole .upper", "#viewer-whole .lower"
EARLY, EARLY_PULLS = "#viewer-early .upper", "#viewer-early .lower"
DR2_SUPERNOVAE = 3628
BANDS = {"ZTF g": "ztfg", "ZTF r": "ztfr"}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    with browsers.launched() as started:
        yield started


def with_flux(curve, days, factor):
    """Scaled between two days from the peak."""
    inside = (days[0] < curve.mjd - PEAK) & (curve.mjd - PEAK < days[1])
    return replace(curve, flux=np.where(inside, factor * curve.flux, curve.flux))


@pytest.fixture(scope="module")
def searched(browser, tmp_path_factory):
    """The folder of a search of each kind of supernova, and their light curves by name."""
    curves = [
        salt_supernova("smooth", seed=1, z=0.05, mwebv=0.1),
        salt_supernova("bumpy", bump=0.1, x1=0.5),
        salt_supernova("late", days=np.arange(5, 40), z=0.02),
        salt_supernova("lonely", days=[0], z=0.04),
        salt_supernova("nowhere"),
        salt_supernova("sparse", days=np.arange(-33, 45, 4), z=0.025),
        with_flux(salt_supernova("misfit", bump=0.1, z=0.035), (-13.5, -11.5), 0.6),
        *(salt_supernova(name, seed=k, z=0.06 + k / 100) for k, name in enumerate(ODD_NAMES)),
    ]
    batch = LightCurves.concatenate(curves)
    meta = batch.meta.assign(subtype=["norm", "91T", *["norm"] * 7, "<b>odd</b>"])
    meta.loc[4, "z"] = np.nan
    folder = tmp_path_factory.mktemp("searched")
    detect(replace(batch, meta=meta), folder, config="ztf-builtin", max_figures=0)
    return folder, dict(zip(meta["name"], curves, strict=True))


@pytest.fixture(scope="module")
def counted(browser, tmp_path_factory):
    """A census in which the user has rejected the 8 of 24 that have an excess, and its input."""
    days, folder = np.arange(-45, 30), tmp_path_factory.mktemp("counted")
    curves = [
        salt_supernova(f"sn{k}", 0.1 * (k % 3 == 0), k, x1=np.sin(k), days=days) for k in range(24)
    ]
    batch = LightCurves.concatenate([*curves, salt_supernova("nowhere", days=days)])
    batch.meta.loc[24, "z"] = np.nan
    rows = [f"sn{k},reject," for k in range(0, 24, 3)] + ["sn1,accept,fine", "sn99,reject,lost"]
    (folder / "marks.csv").write_text("\n".join(["name,mark,note", *rows]))
    quick = {"injections": 200, "sweeps": 40, "grid": "builtin"}
    result = census(batch, folder / "out", marks=folder / "marks.csv", settings=quick, jobs=1)
    return folder / "out", result, batch


@pytest.fixture(scope="module")
def fitted(browser, tmp_path_factory):
    """The folder of fits of a smooth and a bumpy supernova beside a rejected one, and its input."""
    days, folder = np.arange(-45, 30), tmp_path_factory.mktemp("fitted")
    kinds = {"calm": 0, "unwanted": 0, ODD_NAMES[0]: 0.1}
    batch = LightCurves.concatenate([salt_supernova(*kind, days=days) for kind in kinds.items()])
    (folder / "marks.csv").write_text("name,mark\nunwanted,reject\n")
    quick = {"trials": 200, "grid": "builtin", "models": False}
    fit(batch, folder / "out", marks=folder / "marks.csv", settings=quick, jobs=1)
    return folder / "out", batch


@contextlib.contextmanager
def viewing(browser, folder, name="", **device):
    fragment = name and f"#{quote(name)}"
    with browsers.opened(browser, folder / "report.html", fragment, **device) as tab:
        tab.wait_for_selector("#viewer-supernova")
        yield tab


@pytest.fixture
def tab(browser, searched):
    with viewing(browser, searched[0]) as opened:
        yield opened


def listed(tab):
    return tab.locator("#viewer-list tr[data-row] td:first-child").all_text_contents()


def shown(tab):
    return tab.text_content("#viewer-name")


def choose(tab, name):
    tab.locator("#viewer-list tr[data-row]").nth(listed(tab).index(name)).click()
    assert shown(tab) == name


def sort_by(tab, column):
    tab.click(f"#viewer-list th[data-column={column}]")


def plotted(tab, chart):
    """What the plotting library holds: each series' x and y, by its label."""
    labels, data = tab.eval_on_selector(
        chart, "({ chart: { plot } }) => [plot.series.map((s) => s.label), plot.data]"
    )
    x, *ys = (np.array(values, dtype=float) for values in data)
    return {k: (x[y == y], y[y == y]) for k, y in zip(labels[1:], ys, strict=True)}


def scale(tab, chart, axis):
    script = "({ chart }, axis) => [chart.plot.scales[axis].min, chart.plot.scales[axis].max]"
    return tab.eval_on_selector(chart, script, axis)


def pixel_of(tab, chart, x, y):
    """A point's place in the window, from the axes' ranges alone."""
    area = tab.locator(f"{chart} .u-over")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return (
        np.interp(x, scale(tab, chart, "x"), [box["x"], box["x"] + box["width"]]),
        np.interp(y, scale(tab, chart, "y"), [box["y"] + box["height"], box["y"]]),
    )


def drag(tab, chart, start, end):
    start, end = pixel_of(tab, chart, *start), pixel_of(tab, chart, *end)
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=4)
    tab.mouse.up()


def exposures(curve, band):
    """With one exposure a night and no dust, these are the nightly means."""
    rows = curve.band == curve.bands.index(BANDS[band])
    return curve.mjd[rows], curve.flux[rows]


def test_every_supernova_is_listed_and_a_cut_one_says_why(tab, searched):
    assert listed(tab)[0] == shown(tab) == "bumpy" and set(listed(tab)) == set(searched[1])
    assert "is a candidate" in tab.inner_text("#viewer-verdict")
    assert "flagged" in tab.inner_text("#viewer-details tr:nth-child(2)")
    assert "not evidence of an excess" in tab.inner_text("#viewer-explanation")
    reasons = {"late": "too few detections", "lonely": "four nights", "nowhere": "no redshift"}
    for name, reason in reasons.items():
        choose(tab, name)
        assert reason in tab.inner_text("#viewer-verdict")
        assert tab.is_hidden(EARLY) and tab.is_hidden("#viewer-details")
        assert plotted(tab, WHOLE)["ZTF g"][1] == pytest.approx(
            exposures(searched[1][name], "ZTF g")[1], rel=1e-4
        )
    assert plotted(tab, WHOLE)["ZTF g"][0][0] == pytest.approx(PEAK - 30, abs=1e-3)  # an MJD


def test_sorting_and_filters(tab, searched):
    table, first = read_csv(searched[0] / "detections.csv"), listed(tab)
    for ascending in (False, True):
        sort_by(tab, "z")
        assert listed(tab) == list(table.sort_values("z", ascending=ascending)["name"])
    sort_by(tab, "z")
    assert listed(tab) == first

    tab.select_option("[name=group]", label="cut for any reason (3)")
    assert set(listed(tab)) == {"late", "lonely", "nowhere"}
    tab.fill("[name=low]", "0.03")
    assert listed(tab) == [shown(tab)] == ["lonely"]
    tab.select_option("[name=group]", index=0)
    tab.fill("[name=high]", "0.045")
    assert set(listed(tab)) == {"bumpy", "lonely", "misfit"}
    tab.fill("[name=text]", "91t")
    assert listed(tab) == ["bumpy"] and tab.inner_text("[name=count]") == "1 of 10"
    tab.fill("[name=text]", "nobody")
    assert listed(tab) == [] and tab.is_hidden("#viewer-supernova")
    tab.fill("[name=text]", "")
    assert tab.is_visible(EARLY) and shown(tab) == "bumpy"


def test_the_plotted_numbers_are_the_data_and_the_fits(tab, searched):
    row = read_csv(searched[0] / "detections.csv").set_index("name").loc["bumpy"]
    whole, early = plotted(tab, WHOLE), plotted(tab, EARLY)
    for band in ("ZTF g", "ZTF r"):
        mjd, flux = exposures(searched[1]["bumpy"], band)
        assert whole[band][0] == pytest.approx((mjd - row["t0"]) / (1 + Z), abs=1e-3)
        assert early[band][0] == pytest.approx((mjd - row["t_fd"]) / (1 + Z), abs=1e-3)
        assert whole[band][1] == pytest.approx(flux, rel=1e-4)
        assert early[band][1] == pytest.approx(flux, rel=1e-4)

    mjd, flux = exposures(searched[1]["bumpy"], "ZTF g")
    error = np.hypot(3, 0.025 * flux)
    drawn = tab.eval_on_selector(WHOLE, "(e) => e.chart.series.find((s) => s.error).error")
    assert drawn == pytest.approx(error, rel=1e-3)
    phase, pull = plotted(tab, PULLS)["SALT, all bands, ZTF g"]
    model = np.interp(phase, *whole["SALT, all bands, ZTF g"])
    assert flux - pull * error == pytest.approx(model, abs=0.005 * flux.max())

    age, law = early["power law, ZTF g"]
    tau = np.maximum(age + (row["t_fd"] - row["pl_t_fl"]) / (1 + Z), 0)
    assert law == pytest.approx(row["pl_amplitude"] * (tau / 10) ** row["pl_alpha"], rel=1e-3)
    for method, title, window in [("salt", "SALT", 4), ("nd", "56Ni grid", 2)]:
        age, pull = plotted(tab, EARLY_PULLS)[f"{title}, ZTF g"]
        second = np.sort(pull[(age > -0.3) & (age <= window)])[-2]
        assert second == pytest.approx(row[f"pull_{method}"], rel=1e-3)

    tab.check("#viewer-colour")
    phase, colour = plotted(tab, PULLS)["ZTF g \N{MINUS SIGN} ZTF r"]
    g, r = (np.interp(phase[5], *whole[band]) for band in ("ZTF g", "ZTF r"))
    assert colour[5] == pytest.approx(-2.5 * np.log10(g / r), abs=0.01)

    tab.keyboard.press("m")
    drawn, sure = plotted(tab, WHOLE), flux > 3 * error
    assert drawn["ZTF g"][1] == pytest.approx(23.9 - 2.5 * np.log10(flux[sure]), abs=1e-3)
    assert len(drawn["ZTF g limits"][0]) == (~sure).sum()
    above = "({ chart: { plot } }) => plot.valToPos(17, 'y') < plot.valToPos(20, 'y')"
    assert tab.eval_on_selector(WHOLE, above)


def test_a_point_is_painted_in_its_place_until_its_band_is_hidden(tab):
    tab.uncheck("#viewer-fits label:text-is('SALT') input")
    assert "SALT, ZTF g" not in plotted(tab, EARLY) and "power law, ZTF g" in plotted(tab, EARLY)
    phase, flux = (values[-10] for values in plotted(tab, WHOLE)["ZTF r"])

    def is_painted():
        left, top = pixel_of(tab, WHOLE, phase, flux)
        red, _, blue = matplotlib.image.imread(io.BytesIO(tab.screenshot()))[
            int(top), int(left), :3
        ]
        return red - blue > 0.5

    assert is_painted()
    tab.mouse.move(*pixel_of(tab, WHOLE, phase, flux))
    assert f"ZTF r, MJD {PEAK + 35.02:.2f}" in tab.inner_text(f"{WHOLE} .tip")
    tab.uncheck("#viewer-bands label:has-text('ZTF r') input")
    assert not is_painted()
    tab.keyboard.press("j")
    assert set(plotted(tab, WHOLE)) == {
        "ZTF g",
        "SALT, all bands, ZTF g",
    } and "ZTF r" not in plotted(tab, EARLY)
    tab.uncheck("#viewer-bands label:has-text('ZTF g') input")
    assert plotted(tab, WHOLE) == plotted(tab, EARLY) == {}


def test_zooming(tab):
    home = scale(tab, WHOLE, "x"), scale(tab, WHOLE, "y")
    drag(tab, WHOLE, (-25, 600), (-10, 0))
    assert scale(tab, WHOLE, "x") == scale(tab, PULLS, "x") == pytest.approx([-25, -10], abs=0.5)
    assert scale(tab, WHOLE, "y") == pytest.approx([0, 600], abs=0.02 * home[1][1])
    tab.uncheck("#viewer-bands label:has-text('ZTF r') input")
    assert scale(tab, WHOLE, "x") == pytest.approx([-25, -10], abs=0.5)
    tab.dblclick(f"{WHOLE} .u-over")
    assert scale(tab, WHOLE, "x") == home[0]

    drag(tab, WHOLE, (-29, 300), (-21, 300))  # sideways: the flux follows the points
    assert scale(tab, WHOLE, "y")[1] < 20
    tab.mouse.move(*pixel_of(tab, EARLY, 0, 0))
    tab.keyboard.down("Control")
    tab.mouse.wheel(0, -100)
    tab.keyboard.up("Control")
    tab.wait_for_function(f"document.querySelector('{EARLY}').chart.plot.scales.x.max < 8")
    tab.click("#viewer-reset")
    assert scale(tab, WHOLE, "x") == home[0] and scale(tab, EARLY, "x") == [-4, 9]


def test_keys_and_links(tab):
    names = listed(tab)
    for key, place in [("k", 0), ("j", 1), ("j", 2), ("k", 1)]:
        tab.keyboard.press(key)
        assert shown(tab) == names[place]
    tab.click("#viewer-next")
    assert shown(tab) == names[2]
    tab.keyboard.type("/late")
    tab.wait_for_function("location.hash === '#late'")
    tab.click(".answer a:text('bumpy')")  # though it is filtered out
    tab.wait_for_selector("#viewer-name:text('bumpy')")
    assert listed(tab) == names


def test_arrows_scroll_and_nothing_is_marked_unseen(browser, searched):
    with viewing(browser, searched[0], viewport={"width": 700, "height": 400}) as tab:
        tab.keyboard.press("r")
        assert tab.evaluate("scrollY") > 0 and tab.locator("[data-mark=reject]").count() == 0
        choose(tab, "bumpy")
        for key, axis in [("ArrowRight", "scrollLeft"), ("ArrowDown", "scrollTop")]:
            tab.keyboard.press(key)
            tab.wait_for_function(f"document.querySelector('#viewer-list').{axis} > 0")
        assert shown(tab) == "bumpy"


def test_what_cannot_be_judged_or_was_vetoed_says_so(tab):
    answer = tab.inner_text(".answer")
    assert "7 could be analysed, but 1 of those cannot be judged" in answer
    assert "Of the other 6," in answer
    tab.select_option("[name=group]", label="cannot be judged (1)")
    assert shown(tab) == "sparse" and "Too few nights" in tab.inner_text("#viewer-verdict")
    tab.select_option("[name=group]", label="with a vetoed flag (1)")
    assert shown(tab) == "misfit"
    assert re.search("vetoed: .* also misses a later night", tab.inner_text("#viewer-verdict"))


def saved_marks(tab, path):
    with tab.expect_download() as download:
        tab.keyboard.press("s")
    download.value.save_as(path)
    return path.read_text(encoding="utf-8-sig")


def test_marks_survive_a_reload_and_are_read_back(browser, searched, tmp_path):
    notes = {"bumpy": '=1+1, "é★";@SUM(A1) # jk', ODD_NAMES[1]: "<b>r</b>"}
    with viewing(browser, searched[0], "bumpy") as tab:
        for (name, note), key in zip(notes.items(), "ra", strict=True):
            choose(tab, name)
            tab.keyboard.type(f"{key}n{note}\n")
        choose(tab, "late")
        tab.keyboard.type("ru")
        tab.reload()
        tab.select_option("[name=group]", label="rejected (1)")
        assert listed(tab) == ["bumpy"] and tab.input_value("#viewer-note") == notes["bumpy"]
        assert "lack 2 of your changes" in tab.inner_text("#viewer-pending")
        assert tab.locator("#viewer b").count() == 0
        text = saved_marks(tab, tmp_path / "marks.csv")
    for delimiter in ",;":  # as a spreadsheet splits it, in any country
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]

    batch = LightCurves.concatenate([searched[1][name] for name in (*notes, "late")])
    found = detect(batch, config="ztf-builtin", marks=tmp_path / "marks.csv")
    assert found.table["mark"].tolist() == ["reject", "accept", ""]
    assert found.table["mark_note"].tolist() == [*notes.values(), ""]
    assert "Without the 1 that you rejected, 1 can be judged, and none is" in found.answer()
    assert found.tables["best_candidates"].empty
    assert found.tables["selection"].iloc[-1].tolist() == ["rejected", 1, 1]


def test_marks_that_the_command_has_read_replace_older_ones_in_the_browser(browser, tmp_path):
    def search(**marks):
        options = {"config": "ztf-builtin", "max_figures": 0, "overwrite": True}
        detect(salt_supernova(), tmp_path / "out", **options, **marks)

    search()
    with viewing(browser, tmp_path / "out") as tab:
        tab.keyboard.press("r")
        (tmp_path / "marks.csv").write_text("name,mark\nsn,accept\n")
        search(marks=tmp_path / "marks.csv")
        tab.reload()
        tab.wait_for_selector("#viewer-accept[aria-pressed=true]")
        assert tab.is_hidden("#viewer-pending")


def test_the_census_answers_with_and_without_the_rejected(browser, counted, tmp_path):
    folder, result, _ = counted
    summary = json.loads((folder / "summary.json").read_text())
    without, whole = (own["r_x_above"]["0.05"] for own in (summary, summary["with_rejected"]))
    assert (summary["n_used"], summary["with_rejected"]["n_used"]) == (16, 24)
    assert without["lo95"] == 0 and 0.1 < whole["lo95"] < 8 / 24 < whole["hi95"]
    assert summary["marks"]["unmatched"] == ["sn99"] and summary["status"]["rejected"] == 8
    assert "without the 8 that you rejected. With all 24," in result.answer()
    with viewing(browser, folder, "sn1") as tab:
        text = tab.inner_text("body")
        assert all(part in text for part in ("With all 24", "With the rejected", "biases", "sn99"))
        assert tab.inner_text("th[data-column=sample]") == "Sample"
        assert tab.input_value("#viewer-note") == "fine"
        assert "sn99,reject,lost" in saved_marks(tab, tmp_path / "marks.csv")


def check_fits(tab, curve, smooth, total):
    """The points are the data, the fit follows them, and the smooth rise misses the bump."""
    whole, pulls = plotted(tab, WHOLE), plotted(tab, PULLS)
    for band in BANDS:
        (phase, flux), (mjd, given) = whole[band], exposures(curve, band)
        runs = np.lib.stride_tricks.sliding_window_view(given, len(flux))
        first = np.std(runs - flux, axis=1).argmin()
        assert flux == pytest.approx(runs[first], abs=3)  # less a baseline
        assert phase == pytest.approx((mjd[first:][: len(flux)] - PEAK) / (1 + Z), abs=1)
        miss = flux - np.interp(phase, *whole[f"{total}, {band}"])
        assert np.abs(miss).max() < 0.05 * flux.max()
        assert pulls[f"{smooth}, {band}"][1].max() > 5 > pulls[f"{total}, {band}"][1].max()
        assert np.corrcoef(np.sign(miss), np.sign(pulls[f"{total}, {band}"][1]))[0, 1] > 0.3


def test_the_census_draws_those_that_count_and_those_left_out(browser, counted):
    with viewing(browser, counted[0], "sn3") as tab:
        assert "left out: rejected" in tab.inner_text("#viewer-verdict")
        check_fits(tab, counted[2]["sn3"], "smooth rise alone", "with its likeliest excess")
        tab.keyboard.type("/NOW")
        assert "is left out: no redshift" in tab.inner_text("#viewer-verdict")
        mjd, flux = exposures(counted[2]["nowhere"], "ZTF r")
        assert np.allclose(plotted(tab, WHOLE)["ZTF r"], [mjd, flux], rtol=1e-4, atol=1e-3)


def test_a_failed_check_leads_the_page_and_links_its_supernovae(browser, counted, tmp_path):
    failed = Check("influence", False, "It rests on three (sn2, sn20 and sn4).")
    with viewing(browser, replace(counted[1], checks=[failed]).write(tmp_path)) as tab:
        assert tab.locator(".answer").first.inner_text().startswith("Do not quote")
        tab.click(".answer a:text-is('sn20')")
        tab.wait_for_selector("#viewer-name:text-is('sn20')")


def test_several_fits(browser, fitted):
    assert read_csv(fitted[0] / "fits.csv")["status"].tolist() == ["fitted", "rejected", "fitted"]
    with viewing(browser, fitted[0]) as tab:
        assert listed(tab) == [ODD_NAMES[0], "calm", "unwanted"]
        assert "Of 2 supernovae" in tab.inner_text(".answer")
        assert "Height (% of peak)" in tab.inner_text("#viewer-details")
        assert re.search("Height is .* Duration is", tab.inner_text("#viewer-explanation"))
        check_fits(tab, fitted[1][ODD_NAMES[0]], "smooth rise", "with the excess")
        choose(tab, "calm")
        assert "rises smoothly" in tab.inner_text("#viewer-verdict")
        assert tab.inner_text("#viewer-fits").strip() == "smooth rise"
        choose(tab, "unwanted")
        assert "rejected in your marks" in tab.inner_text("#viewer-verdict")
        assert set(plotted(tab, WHOLE)) == set(BANDS)


def test_pages_fit_a_dark_phone_and_show_no_markup(browser, searched, counted, fitted):
    for folder in (searched[0], counted[0], fitted[0]):
        with viewing(browser, folder, color_scheme="dark", **PHONE) as tab:
            assert tab.evaluate("document.documentElement.scrollWidth") == 360
            hidden = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length"
            assert tab.eval_on_selector_all(".scroll", hidden) == 0
            assert not re.search(r"`|\+-|ztf[gr]", tab.inner_text("body"))
            for part in (".answer", EARLY):
                image = matplotlib.image.imread(io.BytesIO(tab.locator(part).first.screenshot()))
                light = image[..., :3].mean(axis=-1)
                assert np.median(light) < 0.25 and light.max() > 0.6


def test_two_fingers_zoom(browser, searched):
    with viewing(browser, searched[0], **PHONE) as tab:
        (left, top), screen = pixel_of(tab, EARLY, 1, 100), tab.context.new_cdp_session(tab)
        for kind, reach in [("touchStart", 20), ("touchMove", 40), ("touchMove", 60)]:
            fingers = [{"x": left + side * reach, "y": top} for side in (-1, 1)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert scale(tab, EARLY_PULLS, "x") == pytest.approx([1 - 5 / 3, 1 + 8 / 3], abs=0.1)


def test_a_table_sorts_by_the_numbers_in_its_cells(browser, tmp_path):
    ordered = ["-3 (-4 to -2)", "2.5e-1", "9.5%", "under 10%", "1,200", "56Ni", "no limit", ""]
    page, given = Page("Sorting"), [ordered[k] for k in (4, 7, 2, 6, 0, 3, 5, 1)]
    page.table(pd.DataFrame({"share": given}))
    with browsers.opened(browser, page.write(tmp_path / "report.html")) as tab:
        for expected in (ordered, [*ordered[4::-1], "no limit", "56Ni", ""], given):
            tab.click("th")
            assert tab.locator("td").all_text_contents() == expected


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_stay_text_and_can_be_linked(browser, searched, name):
    with viewing(browser, searched[0], name) as tab:
        assert shown(tab) == name and name in listed(tab)
        assert tab.locator("#viewer b").count() == 0


def test_the_caption_says_whether_dust_was_corrected_for(browser, searched, tmp_path):
    with viewing(browser, searched[0], "smooth") as tab:
        assert "for Milky Way dust with E(B-V) = 0.100" in tab.inner_text("#viewer-caption")
    dusty = salt_supernova(bump=0.1)
    dusty = replace(dusty, meta=dusty.meta.assign(mwebv=np.nan))
    detect(dusty, tmp_path, config="ztf-builtin", max_figures=0)
    with viewing(browser, tmp_path) as tab:
        assert tab.inner_text(".answer").startswith("sn is a candidate")
        assert "Not corrected for Milky Way dust" in tab.inner_text("details.warnings")
        assert "no correction for Milky Way dust" in tab.inner_text("#viewer-caption")
        assert tab.is_hidden("#viewer-list") and tab.is_visible(EARLY)


def test_limits_and_a_file_without_photometry(browser, tmp_path):
    frame = salt_supernova().to_frame()
    seen = frame["flux"] > 15
    magnitudes = 23.9 - 2.5 * np.log10(frame["flux"].where(seen))
    columns = {"mjd": frame["mjd"], "band": frame["band"], "mag": magnitudes, "limmag": 21.0}
    pd.DataFrame(columns | {"magerr": 0.05 + 0 * magnitudes}).to_csv(
        tmp_path / "a.csv", index=False
    )
    (tmp_path / "b.csv").write_text("no photometry here\n")
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    detect(files, tmp_path / "out", z=Z, config="ztf-builtin", max_figures=0)
    with viewing(browser, tmp_path / "out", "b") as tab:
        assert "none is a candidate" in tab.inner_text(".answer")
        assert "could not be read" in tab.inner_text("#viewer-verdict") and tab.is_hidden(WHOLE)
        tab.keyboard.press("k")
        assert len(plotted(tab, WHOLE)["ZTF g limits"][0]) == (~seen[frame["band"] == "ztfg"]).sum()
        assert "upper limits" in tab.inner_text("#viewer-caption")


def test_a_large_page_keeps_the_peak_of_one_without_a_fit_despite_an_outlier(monkeypatch):
    monkeypatch.setattr(plot_data, "MOST_POINTS", 10)
    curve = salt_supernova(days=np.arange(-300, 45))
    curve.flux[10] = 1e5
    plots = plot_data.PlotData(curve.bands, [], 5)
    plots.add_unfitted(curve, np.array([0]))
    tables = plots.tables(np.array([np.nan]), np.array([np.nan]))
    days = tables["span"]["origin"] + tables["point"]["days"] - PEAK
    assert (days.min(), days.max()) == pytest.approx((-60, 44), abs=4)


@pytest.mark.slow
def test_a_sample_of_the_size_of_dr2(browser, tmp_path):
    """Half of it is cut, as in DR2. Two quick detectors stand for all."""
    nights = np.append(np.arange(-91, -21, 2), np.arange(-21, 35)), np.arange(2, 100, 2)
    kinds = [salt_supernova(f"{k}", 0.1 * (k == 0), k, days=nights[k % 2]) for k in range(8)]
    batch = LightCurves.concatenate(kinds).take(np.arange(DR2_SUPERNOVAE) % len(kinds))
    batch = replace(
        batch,
        meta=batch.meta.assign(name=[f"sn{k}" for k in range(DR2_SUPERNOVAE)]),
        flux=np.random.default_rng(0).normal(batch.flux, 1),
    )
    config = load_config("ztf-builtin", {"detector.methods": ["salt", "nd"]})
    table = detect(batch, tmp_path, config=config, max_figures=0).table
    assert (tmp_path / "report.html").stat().st_size < 8e6
    with viewing(browser, tmp_path) as tab:
        assert tab.inner_text("[name=count]") == "3,628 of 3,628" and len(listed(tab)) < 50
        sort_by(tab, "name")
        assert listed(tab)[:11] == [f"sn{k}" for k in range(11)]
        tab.eval_on_selector("#viewer-list", "(list) => list.scrollTop = list.scrollHeight")
        tab.click("#viewer-list td:text-is('sn3626')")
        mjd, flux = exposures(batch["sn3626"], "ZTF r")
        held = (mjd - table["t0"][3626]) / (1 + table["z"][3626]) >= -60
        assert plotted(tab, WHOLE)["ZTF r"][1] == pytest.approx(flux[held], rel=1e-4)
        assert "within 60 d" in tab.inner_text("#viewer-caption") and not held.all()

        candidates = table["flag_best"].sum()
        assert candidates > 200 and f"and {candidates - 3} more)" in tab.inner_text(".answer")
        analysed = table[table["status"] == "analysed"]
        tab.select_option("[name=group]", label=f"analysed ({len(analysed):,})")
        sort_by(tab, "pull_salt")
        expected = list(analysed.sort_values("pull_salt", ascending=False)["name"])
        tab.keyboard.type("j" * 40)
        assert shown(tab) == expected[40]
        row, box = (tab.locator(s).bounding_box() for s in ("tr[aria-current]", "#viewer-list"))
        assert box["y"] < row["y"] <= box["y"] + box["height"] - row["height"] + 1
        drag(tab, EARLY, (-2, 0), (3, 0))
        assert scale(tab, EARLY_PULLS, "x") == pytest.approx([-2, 3], abs=0.1)
        tab.uncheck("#viewer-bands label:has-text('ZTF r') input")
        assert "ZTF r" not in plotted(tab, WHOLE)
