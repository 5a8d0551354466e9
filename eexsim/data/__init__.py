"""Named data sets, bundled tables and the cache of derived arrays."""
