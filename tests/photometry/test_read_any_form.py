"""One light curve, written in random combinations of the forms that people use, reads back."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import Table
from astropy.time import Time

from eexsim.photometry.readers import read_lightcurves

N = 24
MJD = 59144.25 + 1.37 * np.arange(N)
IS_G = np.arange(N) % 2 == 0
IS_LIMIT = np.arange(N) < 5
FLUX = np.where(IS_LIMIT, 0, 40 + 900 * np.exp(-0.5 * ((np.arange(N) - 15) / 4) ** 2))
ERROR = 3 + 0.01 * FLUX
RA, DEC = 25.136858, -0.556939


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def magnitudes(flux):
    return (np.where(flux > 0, flux, np.nan) * u.uJy).to_value(u.ABmag)


def times(rng):
    """Columns as {name: (values, unit)}, as all of these give them."""
    time = Time(MJD, format="mjd")
    dates, clocks = np.transpose([text.split("T") for text in time.isot])
    return pick(
        rng,
        {"MJD": (MJD, "d")},
        {"jd": (time.jd, "")},
        {"HJD-2450000": (time.jd - 2450000, "")},
        {"Date": (dates, ""), "MJD-59000": (MJD - 59000, "")},
        {"BTJD": (time.jd - 2457000, "")},
        {"date": (time.isot, "")},
        {"date": (dates, ""), "UT": (clocks, "")},
    )


def bands(rng):
    g, r, more = pick(
        rng,
        ("sdssg", "sdssr", {}),
        ("SDSS-g", "SDSS-r", {}),
        ("g'", "r'", {}),
        ("gp", "rp", {}),
        ("g", "r", {"Telescope": (np.full(N, "SDSS"), "")}),
    )
    return {pick(rng, "band", "Filter", "filt"): (np.where(IS_G, g, r), ""), **more}


def as_fluxes(rng):
    unit, size, more = pick(
        rng, ("uJy", 1, {}), ("mJy", 1e3, {}), ("nJy", 1e-3, {}), ("ct", 10**-0.4, {"zp": 24.9})
    )
    limits = pick(rng, {"is_limit": (IS_LIMIT, "")}, {"note": (np.where(IS_LIMIT, "UL", "ok"), "")})
    flux, error = np.where(IS_LIMIT, 5 * ERROR, FLUX), np.where(IS_LIMIT, np.nan, ERROR)
    errors = pick(rng, (error / size, unit), (error / flux * 100, "%"), (error * 1e-6, "Jy"))
    columns = {"flux": (flux / size, unit), pick(rng, "fluxerr", "e_flux", "err"): errors}
    return columns | limits | {name: (np.full(N, value), "") for name, value in more.items()}


def as_magnitudes(rng):
    system, offset = pick(rng, ({}, 0), ({"magsys": "AB"}, 0), ({"magsys": "Vega"}, 1))
    vega = offset * np.where(IS_G, -0.10, 0.145)  # the customary offsets
    mag, error = magnitudes(FLUX) - vega, 1.0857362 * ERROR / np.where(IS_LIMIT, np.nan, FLUX)
    at_5, at_3 = (magnitudes(sigmas * ERROR) - vega for sigmas in (5, 3))
    filled = np.where(IS_LIMIT, at_5, mag)
    mag, placeholder, more = pick(
        rng,
        (mag, np.nan, {"limiting_mag": (at_5, "mag")}),
        (mag, np.nan, {"mag3sig": (at_3, "mag")}),
        (filled, 0.2, {"l_mag": (np.where(IS_LIMIT, ">", "="), "")}),
        (filled, 0.2, {"nondet": (IS_LIMIT, "")}),
        (filled, np.nan, {"upperlimit": (np.where(IS_LIMIT, "T", "F"), "")}),
        (filled, pick(rng, 99.0, -99.0, np.nan), {}),
    )
    size, unit = (1, "mag") if abs(placeholder) == 99 else pick(rng, (1, "mag"), (1e3, "mmag"))
    errors = (np.where(IS_LIMIT, placeholder, error) * size, unit)
    columns = {pick(rng, "mag", "Magnitude"): (mag, "mag"), pick(rng, "dmag", "e_mag"): errors}
    return columns | more | {name: (np.full(N, value), "") for name, value in system.items()}


def identity(rng):
    spellings = np.resize(pick(rng, ["SN2020abc"], ["SN 2020abc", "SN2020abc", "2020abc"]), N)
    ra, dec = pick(
        rng,
        (("RAdeg", RA, ""), ("DEdeg", DEC, "")),
        (("ra", RA / 15, "h"), ("dec", DEC, "deg")),
        (("RA", "01:40:32.846", ""), ("Dec", "-00:33:24.98", "")),
        (("RA", "01 40 32.846", ""), ("Dec", "-00 33 24.98", "")),
    )
    facts = [ra, dec, (pick(rng, "z", "Redshift", "zhel"), 0.0132, "")]
    columns = {name: (np.full(N, value), unit) for name, value, unit in facts}
    return columns | {pick(rng, "name", "event", "SN", "who"): (spellings, "")}


def write(columns, rng):
    order = rng.permutation(N)
    names = list(rng.permutation(list(columns)))
    kind = pick(rng, "text", "text", "json", "ascii.ecsv", "votable", "ascii.ipac", "latex")
    if kind == "ascii.ipac" and any("-" in name for name in names):  # which IPAC forbids
        kind = "ascii.ecsv"
    if kind in ("ascii.ecsv", "votable", "ascii.ipac"):
        table = Table({name: columns[name][0][order] for name in names})
        for name in names:
            table[name].unit = columns[name][1] or None
        file = io.BytesIO() if kind == "votable" else io.StringIO()
        table.write(file, format=kind)
        return file.getvalue() if kind == "votable" else file.getvalue().encode()
    headed = {f"{x} ({columns[x][1]})" if columns[x][1] else x: columns[x][0] for x in names}
    table = pd.DataFrame(headed).iloc[order]
    if kind == "json":
        return json.dumps(table.to_dict("records")).encode()
    if kind == "latex":
        rows = table.to_csv(sep="&", index=False, na_rep=r"\nodata").replace("\n", " \\\\\n")
        rows = rows.replace("%", r"\%").replace("_", r"\_").replace(">", "$>$")
        return f"\\begin{{tabular}}{{ccc}}\n\\hline\n{rows}\\end{{tabular}}\n".encode()
    separator = pick(rng, ",", ";", "\t", "|")
    options = {"sep": separator, "index": False, "decimal": "," if separator == ";" else "."}
    text = table[:15].to_csv(**options)
    # A second block, under a header in another order, repeats some rows of the first.
    text += table[12:][table.columns[::-1]].to_csv(**options)
    text = pick(rng, "", "Photométrie\n", "# night 3\n\n") + text
    return text.replace("\n", pick(rng, "\n", "\r\n")).encode(
        pick(rng, "utf-8", "utf-16", "cp1252")
    )


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize("seed", range(120))
def test_any_combination_of_forms_reads_back(seed, tmp_path):
    rng = np.random.default_rng(seed)
    columns = times(rng) | bands(rng) | pick(rng, as_fluxes, as_magnitudes)(rng) | identity(rng)
    (tmp_path / "photometry.txt").write_bytes(write(columns, rng))
    batch = read_lightcurves(tmp_path / "photometry.txt")
    assert len(batch) == 1 and batch.meta.name[0].endswith("2020abc")
    assert batch.meta.loc[0, ["z", "ra", "dec"]].tolist() == pytest.approx([0.0132, RA, DEC], 1e-5)
    assert batch.bands == ("sdssg", "sdssr") and batch.band.tolist() == (~IS_G).tolist()
    assert batch.is_limit.tolist() == IS_LIMIT.tolist()
    np.testing.assert_allclose(batch.mjd, MJD, rtol=0, atol=1e-7)
    tolerance = 5e-3 if "magsys" in columns else 1e-4
    np.testing.assert_allclose([batch.flux, batch.fluxerr], [FLUX, ERROR], rtol=tolerance)
