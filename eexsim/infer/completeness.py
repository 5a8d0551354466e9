"""The chance that a supernova gets the spectrum that puts it into a sample."""

from __future__ import annotations

import numpy as np

# Magee et al. (2022), after Fremling et al. (2020) and Perley et al. (2020): at least 95% down to
# 18.5 mag, and 75% or more down to 19. The fall to nothing at 20 mag is our own assumption.
_BTS_MAGNITUDES = (18.5, 19.0, 20.0)
_BTS_COMPLETENESS = (0.95, 0.75, 0.0)


def bts_completeness(peak_mag: np.ndarray) -> np.ndarray:
    """Like the ZTF Bright Transient Survey's, at these apparent peak magnitudes."""
    return np.interp(np.nan_to_num(peak_mag), _BTS_MAGNITUDES, _BTS_COMPLETENESS)
