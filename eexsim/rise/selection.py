"""Which supernovae can be pooled. Only the peak selects, so no cut depends on an excess."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eexsim.rise.locate import OPTICAL, locate
from eexsim.rise.noise import Noise
from eexsim.rise.prepare import PreparedSupernova, place_windows, prepare
from eexsim.rise.visits import Visits

USED = "used"
WAVELENGTHS = (1800.0, 8600.0)  # angstroms, in the rest frame
_MOST_PEAK_ERROR, _MOST_TIME_ERROR, _MOST_MISFIT = 0.15, 1.5, 0.5
_NEAR_EXPLOSION = (-7.0, 3.0)  # days from 10% of the peak


class Selection(NamedTuple):
    """Each supernova's status, and those that are `USED` by their position."""

    status: list[str]
    used: dict[int, PreparedSupernova]


def select(
    visits: Sequence[Visits | None],
    limit_sigma: float,
    samples: Sequence[str] | None = None,
    noise: Sequence[Noise] | None = None,
) -> Selection:
    """Locate, prepare and judge: the one path of real and of injected supernovae.

    Args:
        samples: Each one's sample, whose members share what is learned of the noise.
        noise: Each one's noise, if it has been measured already.
    """
    # The ultraviolet alone cannot tell a flash from the peak.
    visits = [own if own and own.wavelength.max() > OPTICAL else None for own in visits]
    found = {i: (own, place) for i, own in enumerate(visits) if own and (place := locate(own))}
    status = ["no_peak" if own else "no_bands" for own in visits]
    if not found:
        return Selection(status, {})
    located, places = zip(*found.values(), strict=True)
    if noise is None:
        names = [samples[i] if samples else "" for i in found]
        prepared = prepare(located, places, names, limit_sigma)
    else:
        prepared = place_windows(located, places, [noise[i] for i in found], limit_sigma)
    for i, own in zip(found, prepared, strict=True):
        status[i] = _judge(own)
    return Selection(
        status, {i: own for i, own in zip(found, prepared, strict=True) if status[i] == USED}
    )


def _judge(prepared: PreparedSupernova) -> str:
    window = prepared.window
    if not (prepared.peak_error < _MOST_PEAK_ERROR and prepared.time_error < _MOST_TIME_ERROR):
        return "no_peak"
    day = window.day - window.location.tenth
    if not ((day > _NEAR_EXPLOSION[0]) & (day < _NEAR_EXPLOSION[1])).any():
        return "no_early_data"
    return "unlike_a_supernova" if prepared.misfit > _MOST_MISFIT else USED
