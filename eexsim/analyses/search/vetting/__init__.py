"""The list and the plots in `detect`'s report, which the browser draws from embedded data."""
