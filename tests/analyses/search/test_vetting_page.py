"""The page of `detect`, used in a browser as an astronomer would."""

import contextlib
import io
from dataclasses import replace
from urllib.parse import quote

import browser as browsers
import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from made_up import PEAK, Z, salt_supernova

from eexsim.analyses.search.job import detect
from eexsim.config import load_config
from eexsim.core.text_tables import read_csv
from eexsim.photometry.lightcurves import LightCurves

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

ODD_NAMES = [
    "</script><script>alert(1)</script>",
    '"it\'s" <!-- &amp; 100% #1+2',
    "超新星 é\u2028★",
]
WHOLE, PULLS = "#vetting-whole .upper", "#vetting-whole .lower"
EARLY, EARLY_PULLS = "#vetting-early .upper", "#vetting-early .lower"
DR2_SUPERNOVAE = 3628


@pytest.fixture(scope="module")
def browser():
    with browsers.launched() as started:
        yield started


@pytest.fixture(scope="module")
def searched(browser, tmp_path_factory):
    """The folder of a search of each kind of supernova, and their light curves by name."""
    curves = [
        salt_supernova("smooth", seed=1, z=0.05, mwebv=0.1),
        salt_supernova("bumpy", bump=0.1, x1=0.5),
        salt_supernova("late", days=np.arange(5, 40), z=0.02),
        salt_supernova("lonely", days=[0], z=0.04),
        salt_supernova("nowhere"),
        *(salt_supernova(name, seed=k, z=0.06 + k / 100) for k, name in enumerate(ODD_NAMES)),
    ]
    batch = LightCurves.concatenate(curves)
    meta = batch.meta.assign(subtype=["norm", "91T", *["norm"] * 5, "<b>odd</b>"])
    meta.loc[4, "z"] = np.nan
    folder = tmp_path_factory.mktemp("searched")
    detect(replace(batch, meta=meta), folder, config="ztf-builtin", max_figures=0)
    return folder, dict(zip(meta["name"], curves, strict=True))


@contextlib.contextmanager
def vetting(browser, folder, name=""):
    with browsers.opened(browser, folder / "report.html", name and f"#{quote(name)}") as tab:
        tab.wait_for_selector("#vetting-supernova")
        yield tab


@pytest.fixture
def tab(browser, searched):
    with vetting(browser, searched[0]) as opened:
        yield opened


def listed(tab):
    return tab.locator("#vetting-list tr[data-row] td:first-child").all_text_contents()


def shown(tab):
    return tab.text_content("#vetting-name")


def choose(tab, name):
    tab.locator("#vetting-list tr[data-row]").nth(listed(tab).index(name)).click()
    assert shown(tab) == name


def sort_by(tab, column):
    tab.click(f"#vetting-list th[data-column={column}]")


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
    rows = curve.band == curve.bands.index(band)
    return curve.mjd[rows], curve.flux[rows]


def test_every_supernova_is_listed_and_a_cut_one_says_why(tab, searched):
    assert listed(tab)[0] == shown(tab) == "bumpy" and set(listed(tab)) == set(searched[1])
    assert "is a candidate" in tab.inner_text("#vetting-verdict")
    assert "flagged" in tab.inner_text("#vetting-methods tbody tr:first-child")
    assert "not evidence of an excess" in tab.inner_text("#vetting-methods")
    reasons = {"late": "too few detections", "lonely": "four nights", "nowhere": "no redshift"}
    for name, reason in reasons.items():
        choose(tab, name)
        assert reason in tab.inner_text("#vetting-verdict")
        assert tab.is_hidden(EARLY) and tab.is_hidden("#vetting-methods")
        assert plotted(tab, WHOLE)["ztfg"][1] == pytest.approx(
            exposures(searched[1][name], "ztfg")[1], rel=1e-4
        )
    assert plotted(tab, WHOLE)["ztfg"][0][0] == pytest.approx(PEAK - 30, abs=1e-3)  # an MJD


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
    assert set(listed(tab)) == {"bumpy", "lonely"}
    tab.fill("[name=text]", "91t")
    assert listed(tab) == ["bumpy"] and tab.inner_text("[name=count]") == "1 of 8"
    tab.fill("[name=text]", "nobody")
    assert listed(tab) == [] and tab.is_hidden("#vetting-supernova")
    tab.fill("[name=text]", "")
    assert tab.is_visible(EARLY) and shown(tab) == "bumpy"


def test_the_plotted_numbers_are_the_data_and_the_fits(tab, searched):
    row = read_csv(searched[0] / "detections.csv").set_index("name").loc["bumpy"]
    whole, early = plotted(tab, WHOLE), plotted(tab, EARLY)
    for band in ("ztfg", "ztfr"):
        mjd, flux = exposures(searched[1]["bumpy"], band)
        assert whole[band][0] == pytest.approx((mjd - row["t0"]) / (1 + Z), abs=1e-3)
        assert early[band][0] == pytest.approx((mjd - row["t_fd"]) / (1 + Z), abs=1e-3)
        assert whole[band][1] == pytest.approx(flux, rel=1e-4)
        assert early[band][1] == pytest.approx(flux, rel=1e-4)

    mjd, flux = exposures(searched[1]["bumpy"], "ztfg")
    error = np.hypot(3, 0.025 * flux)
    drawn = tab.eval_on_selector(WHOLE, "(e) => e.chart.series.find((s) => s.error).error")
    assert drawn == pytest.approx(error, rel=1e-3)
    phase, pull = plotted(tab, PULLS)["ztfg"]
    model = np.interp(phase, *whole["SALT ztfg"])
    assert flux - pull * error == pytest.approx(model, abs=0.005 * flux.max())

    age, law = early["power law"]
    tau = np.maximum(age + (row["t_fd"] - row["pl_t_fl"]) / (1 + Z), 0)
    assert law == pytest.approx(row["pl_amplitude"] * (tau / 10) ** row["pl_alpha"], rel=1e-3)
    for method, title, window in [("salt", "SALT", 4), ("nd", "56Ni grid", 2)]:
        age, pull = plotted(tab, EARLY_PULLS)[title]
        second = np.sort(pull[(age > -0.3) & (age <= window)])[-2]
        assert second == pytest.approx(row[f"pull_{method}"], rel=1e-3)

    tab.check("#vetting-colour")
    phase, colour = plotted(tab, PULLS)["ztfg"]
    g, r = (np.interp(phase[5], *whole[band]) for band in ("ztfg", "ztfr"))
    assert colour[5] == pytest.approx(-2.5 * np.log10(g / r), abs=0.01)


def test_a_point_is_painted_in_its_place_until_its_band_is_hidden(tab):
    tab.uncheck("#vetting-fits label:has-text('SALT') input")
    assert "SALT" not in plotted(tab, EARLY) and "power law" in plotted(tab, EARLY)
    phase, flux = (values[-10] for values in plotted(tab, WHOLE)["ztfr"])

    def is_painted():
        left, top = pixel_of(tab, WHOLE, phase, flux)
        red, _, blue = matplotlib.image.imread(io.BytesIO(tab.screenshot()))[
            int(top), int(left), :3
        ]
        return red - blue > 0.5

    assert is_painted()
    tab.mouse.move(*pixel_of(tab, WHOLE, phase, flux))
    assert f"ztfr, MJD {PEAK + 35.02:.2f}" in tab.inner_text(f"{WHOLE} .tip")
    tab.uncheck("#vetting-bands label:has-text('ztfr') input")
    assert not is_painted()
    tab.keyboard.press("j")
    assert set(plotted(tab, WHOLE)) == {"ztfg", "SALT ztfg"} and "ztfr" not in plotted(tab, EARLY)
    tab.uncheck("#vetting-bands label:has-text('ztfg') input")
    assert plotted(tab, WHOLE) == plotted(tab, EARLY) == {}


def test_zooming(tab):
    home = scale(tab, WHOLE, "x"), scale(tab, WHOLE, "y")
    drag(tab, WHOLE, (-25, 600), (-10, 0))
    assert scale(tab, WHOLE, "x") == scale(tab, PULLS, "x") == pytest.approx([-25, -10], abs=0.5)
    assert scale(tab, WHOLE, "y") == pytest.approx([0, 600], abs=0.02 * home[1][1])
    tab.uncheck("#vetting-bands label:has-text('ztfr') input")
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
    tab.click("#vetting-reset")
    assert scale(tab, WHOLE, "x") == home[0] and scale(tab, EARLY, "x") == [-4, 9]


def test_keys_and_links(tab):
    names = listed(tab)
    for key, place in [("k", 0), ("j", 1), ("ArrowRight", 2), ("ArrowLeft", 1)]:
        tab.keyboard.press(key)
        assert shown(tab) == names[place]
    tab.click("#vetting-next")
    assert shown(tab) == names[2]
    tab.type("[name=text]", "late")
    tab.wait_for_function("location.hash === '#late'")
    tab.click(".scroll a:text('bumpy')")  # in the table of candidates, though filtered out
    tab.wait_for_selector("#vetting-name:text('bumpy')")
    assert listed(tab) == names


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_stay_text_and_can_be_linked(browser, searched, name):
    with vetting(browser, searched[0], name) as tab:
        assert shown(tab) == name and name in listed(tab)
        assert tab.locator("#vetting b").count() == 0


def test_the_caption_says_whether_dust_was_corrected_for(browser, searched, tmp_path):
    with vetting(browser, searched[0], "smooth") as tab:
        assert "for Milky Way dust with E(B-V) = 0.100" in tab.inner_text("#vetting-caption")
    dusty = salt_supernova(bump=0.1)
    dusty = replace(dusty, meta=dusty.meta.assign(mwebv=np.nan))
    detect(dusty, tmp_path, config="ztf-builtin", max_figures=0)
    with vetting(browser, tmp_path) as tab:
        assert tab.inner_text(".answer").startswith("sn is a candidate")
        assert "Not corrected for Milky Way dust" in tab.inner_text("details.warnings")
        assert "no correction for Milky Way dust" in tab.inner_text("#vetting-caption")
        assert tab.is_hidden("#vetting-list") and tab.is_visible(EARLY)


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
    with vetting(browser, tmp_path / "out", "b") as tab:
        assert "could not be read" in tab.inner_text("#vetting-verdict") and tab.is_hidden(WHOLE)
        tab.keyboard.press("k")
        assert len(plotted(tab, WHOLE)["ztfg limits"][0]) == (~seen[frame["band"] == "ztfg"]).sum()
        assert "upper limits" in tab.inner_text("#vetting-caption")


def test_a_sample_of_the_size_of_dr2(browser, tmp_path):
    """Half of it is cut, as in DR2. Two quick detectors stand for all."""
    nights = np.arange(-91, 45, 2), np.arange(2, 100, 2)
    curves = [
        salt_supernova(f"sn{k}", 0.1 * (k % 50 == 0), k, z=0.02 + k / 1e5, days=nights[k % 2])
        for k in range(DR2_SUPERNOVAE)
    ]
    config = load_config("ztf-builtin", {"detector.methods": ["salt", "nd"]})
    table = detect(LightCurves.concatenate(curves), tmp_path, config=config, max_figures=0).table
    assert (tmp_path / "report.html").stat().st_size < 8e6
    with vetting(browser, tmp_path) as tab:
        assert tab.inner_text("[name=count]") == "3,628 of 3,628" and len(listed(tab)) < 50
        sort_by(tab, "name")
        assert listed(tab)[:11] == [f"sn{k}" for k in range(11)]
        tab.eval_on_selector("#vetting-list", "(list) => list.scrollTop = list.scrollHeight")
        tab.click("#vetting-list td:text-is('sn3626')")
        mjd, flux = exposures(curves[3626], "ztfr")
        held = (mjd - table["t0"][3626]) / (1 + table["z"][3626]) >= -60
        assert plotted(tab, WHOLE)["ztfr"][1] == pytest.approx(flux[held], rel=1e-4)
        assert "from -60 to +60 d" in tab.inner_text("#vetting-caption") and not held.all()

        analysed = table[table["status"] == "analysed"]
        tab.select_option("[name=group]", label=f"analysed ({len(analysed):,})")
        sort_by(tab, "pull_salt")
        expected = list(analysed.sort_values("pull_salt", ascending=False)["name"])
        tab.focus("#vetting-list")
        for _ in range(40):
            tab.keyboard.press("ArrowDown")
        assert shown(tab) == expected[40]
        row, box = (tab.locator(s).bounding_box() for s in ("tr[aria-current]", "#vetting-list"))
        assert box["y"] < row["y"] <= box["y"] + box["height"] - row["height"] + 1
        drag(tab, EARLY, (-2, 0), (3, 0))
        assert scale(tab, EARLY_PULLS, "x") == pytest.approx([-2, 3], abs=0.1)
        tab.uncheck("#vetting-bands label:has-text('ztfr') input")
        assert "ztfr" not in plotted(tab, WHOLE)
