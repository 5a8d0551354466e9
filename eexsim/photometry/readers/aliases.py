"""The usual column names, best first. Case, punctuation and bracketed units do not count."""

from eexsim.core.tabular.columns import TIME_OFFSETS

JANSKY_ZERO_POINTS = {"ujy": 23.9, "microjy": 23.9, "mjy": 16.4, "njy": 31.4, "jy": 8.9}


def errors_of(*names: str) -> tuple[str, ...]:
    """The usual names of the uncertainties of the columns `names`."""
    patterns = [
        "{}err",
        "{}error",
        "{}unc",
        "{}uncertainty",
        "{}sigma",
        "e{}",
        "d{}",
        "err{}",
        "sigma{}",
        "sig{}",
    ]
    return tuple(pattern.format(name) for name in names for pattern in patterns)


NAME = (
    *("name", "ztfname", "snid", "object_id", "obj_id", "object", "object_name", "sn_name"),
    *("supernova", "target", "target_name", "ztf_id", "oid", "cid", "transient"),
)
MAYBE_NAME = ("sn", "id", "iau_name")  # or a signal-to-noise ratio, or a row number
TIME = (
    *("mjd", "jd", "time", "obsmjd", "mjd_obs", "obsjd", "jd_obs", "hjd", "bjd", "hmjd", "bmjd"),
    *("midpoint_mjd_tai", "julian_date", *TIME_OFFSETS, "date", "date_obs", "obs_date", "utc"),
    *("datetime", "t", "epoch"),
)
BAND = ("band", "filter", "flt", "passband", "bandpass", "filter_name", "filt", "filtercode", "fid")
INSTRUMENT = ("survey", "instrument", "instrument_name", "telescope")
FLUX = ("flux", "fluxcal", "fnu", "psf_flux", "counts")
ERROR = ("err", "error", "sigma", "unc", "uncertainty")
MAG = ("mag", "magnitude", "magpsf", "mag_ab", "ab_mag", "m")
MAG_ERROR = (*errors_of(*MAG), "sigmapsf", *ERROR)
ZERO_POINT = ("zp", "zpt", "zeropoint", "magzp", "zpmag")
MAG_SYSTEM = ("zpsys", "magsys", "zpmagsys", "mag_system", "system")
LIMIT_MAG = ("limiting_mag", "lim_mag", "mag_lim", "diffmaglim", "mag_limit", "limiting_magnitude")
IS_LIMIT = ("is_limit", "upper_limit", "is_upper_limit", "limit", "ul", "uplim", "non_detection")
IS_DETECTION = ("detected", "is_detection", "detection")

FACTS = {
    "z": ("z", "redshift", "z_helio", "z_hel", "redshift_helio", "redshift_final", "z_spec"),
    "ra": ("ra", "ra_deg", "raj2000", "right_ascension", "sn_ra"),
    "dec": ("dec", "decl", "dec_deg", "dej2000", "decj2000", "declination", "sn_dec"),
    "mwebv": ("mwebv", "ebv_mw", "mw_ebv"),
}

EXPECTED = (*TIME, *BAND, *FLUX, *MAG, *errors_of("flux", "mag"), *ZERO_POINT, "ujy", "dujy")
TEXT = (*NAME, *MAYBE_NAME, *BAND, "procstatus")
