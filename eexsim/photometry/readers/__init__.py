"""Reading users' photometry, in whichever format, into `LightCurves`."""

from eexsim.photometry.readers.options import ReadOptions
from eexsim.photometry.readers.read import read_lightcurves
from eexsim.photometry.readers.sources import input_files

__all__ = ["ReadOptions", "input_files", "read_lightcurves"]
