"""Any light curves, written in the layout of ZTF SN Ia DR2."""

from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.photometry.lightcurves import CHIPS_PER_FIELD, ZERO_POINT, flux_to_magnitude

ZP = 30.0
HAS_BASELINE, DETECTION = 256, 1024
HEADER = (
    "mjd filter flux flux_err ZP flag mag mag_err field_id rcid flux_offset offset_unc err_scale "
    "in_baseline"
)
TABLE_COLUMNS = (
    "ztfname,redshift,redshift_err,source,t0,x0,x1,c,t0_err,x0_err,x1_err,c_err,cov_t0_x0,"
    "cov_t0_x1,cov_t0_c,cov_x0_x1,cov_x0_c,cov_x1_c,mwebv,mwr_v,mwebv_err,fitprob,ra,dec,sn_type,"
    "sub_type,lccoverage_flag,fitquality_flag,iau_name,frac_fitted"
)
_RENAMED = {"name": "ztfname", "z": "redshift", "subtype": "sub_type"} | {
    f"catalog_{name}": name for name in ("t0", "x0", "x1", "c")
}
_DEFAULTS = {"sn_type": "snia-cosmo", "sub_type": "norm", "mwr_v": 3.1} | dict.fromkeys(
    ("lccoverage_flag", "fitquality_flag"), 1.0
)
_ROW = "%.5f %s %.5f %.5f 30.0 %d %.5f %.5f %d %d -871.65279 189.81651 1.0 0\n"


def write_dr2(folder, lightcurves, flags=0):
    """Write `lightcurves/` and `tables/` under `folder`, and return the folder.

    The tables take what `lightcurves.meta` has under the readers' standard names (`subtype`,
    `catalog_t0`, `host_logmass`, ...). `flags` holds further bits for each row: 1 to 16 mark bad
    ones. A supernova without rows gets no file. Values keep five decimals, as in the release.
    """
    folder = Path(folder)
    for name in ("lightcurves", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    _write_tables(folder / "tables", lightcurves.meta)
    columns = _columns(lightcurves, flags)
    offsets = lightcurves.offsets
    for name, start, stop in zip(lightcurves.meta["name"], offsets, offsets[1:], strict=False):
        if stop > start:
            rows = zip(*(column[start:stop].tolist() for column in columns), strict=True)
            text = f"# {name}: a mock light curve\n#\n{HEADER}\n" + "".join(_ROW % r for r in rows)
            (folder / "lightcurves" / f"{name}_lc.csv").write_text(text)
    return folder


def _columns(batch, flags):
    scale = 10 ** (0.4 * (ZP - ZERO_POINT))
    detected = batch.flux >= 5 * batch.fluxerr
    flux = np.where(detected, batch.flux, np.nan)
    return (
        batch.mjd,
        np.array(batch.bands, object)[batch.band],
        batch.flux * scale,
        batch.fluxerr * scale,
        HAS_BASELINE | DETECTION * detected | flags,
        np.nan_to_num(flux_to_magnitude(flux), nan=99.0),
        np.nan_to_num(2.5 / np.log(10) * batch.fluxerr / flux, nan=99.0),
        *np.divmod(np.where(batch.chip < 0, 600 * CHIPS_PER_FIELD, batch.chip), CHIPS_PER_FIELD),
    )


def _write_tables(folder, meta):
    table = meta.rename(columns=_RENAMED).assign(source="z_snid")
    table = table.assign(**{name: x for name, x in _DEFAULTS.items() if name not in table})
    table.reindex(columns=TABLE_COLUMNS.split(",")).to_csv(folder / "snia_data.csv")
    for file, kind in (("globalhost_data.csv", "host"), ("localhost_data.csv", "local")):
        hosts = pd.DataFrame({"ztfname": meta["name"]})
        hosts["mass"], hosts["mass_err"] = meta.get(f"{kind}_logmass", np.nan), 0.1
        hosts["restframe_gz"], hosts["restframe_gz_err"] = meta.get(f"{kind}_colour", np.nan), 0.02
        if kind == "host":
            hosts["d_dlr"] = meta.get("d_dlr", np.nan)
        hosts.to_csv(folder / file, index=False)
