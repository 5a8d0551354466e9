"""From the filter labels of logs and plans to band names."""

from __future__ import annotations

import re

from eexsim.core.errors import EexsimError
from eexsim.photometry.bands import band_names

_ALIASES = ((r"(?:p48|z)([gri])", r"ztf\1"), (r"rubin([ugrizy])", r"lsst\1"))
_LETTER = re.compile(r"([ugrizy])\d*")  # Rubin's physical filters read g_6


def _plain(label: str) -> str:
    plain = re.sub(r"[\W_]", "", label.lower())
    for pattern, name in _ALIASES:
        plain = re.sub(f"^{pattern}$", name, plain)
    return plain


def full_band(label: str) -> str | None:
    """The band that `label` names whatever the camera, as `ZTF_g` does and `g` does not."""
    return next((name for name in (label, _plain(label)) if name in band_names()), None)


def band_of(label: str, instrument: str, source: object) -> str:
    """The band that `label` means; a bare letter is that band of `instrument`."""
    letter = _LETTER.fullmatch(_plain(label))
    band = full_band(label) or (full_band(instrument + letter[1]) if letter else None)
    if band is None:
        raise EexsimError(
            f"{source}: unknown filter {label[:40]!r}. Known bands: {', '.join(band_names())}. "
            "Map a log's labels to these with survey.band_names, or add your own under "
            "[bands.NAME] in the configuration."
        )
    return band
