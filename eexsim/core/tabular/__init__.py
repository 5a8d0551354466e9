"""One tolerant table reader, for photometry, catalogues and observing logs alike."""

from eexsim.core.tabular.columns import find_column, key_of, require_column, to_numbers
from eexsim.core.tabular.dialects import from_astropy
from eexsim.core.tabular.files import MAX_BYTES, read_table
from eexsim.core.tabular.times import to_mjd

__all__ = [
    "MAX_BYTES",
    "find_column",
    "from_astropy",
    "key_of",
    "read_table",
    "require_column",
    "to_mjd",
    "to_numbers",
]
