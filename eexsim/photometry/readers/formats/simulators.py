"""Light curves made by simsurvey and skysurvey, as plain tables. Neither package is imported.

Only the redshift, the position and the Milky Way reddening are taken from the simulated truth.
Without `mwebv` they were made without that dust, so the map must not be used to correct them.

From skysurvey, save `dataset.data` as the photometry and `dataset.targets.data` as the catalogue,
or pass the `DataSet` itself in Python. From simsurvey, unpack the file of `lcs.save_tar`. sncosmo's
ZTF curves lack the atmosphere: to simulate with ours, register `api.to_bandpass("ztfg")` and the
others with sncosmo first.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column, key_of
from eexsim.core.tabular.files import index_to_columns
from eexsim.photometry.readers import aliases


def is_simsurvey(source: Any) -> bool:
    """Whether this is a `simsurvey.LightcurveCollection`."""
    return hasattr(source, "lcs") and hasattr(source, "meta")


def is_skysurvey(source: Any) -> bool:
    """Whether this is a `skysurvey.DataSet`."""
    return hasattr(source, "targets") and isinstance(getattr(source, "data", None), pd.DataFrame)


def simsurvey_table(collection: Any, source: str) -> pd.DataFrame:
    """One long table; supernovae are named by `idx_orig`, their index among those generated."""
    if collection.lcs is None or len(collection.lcs) == 0:
        raise EexsimError(f"{source}: the collection holds no light curves")
    meta = pd.DataFrame(collection.meta)
    counts = [len(lightcurve) for lightcurve in collection.lcs]
    table = pd.concat(map(pd.DataFrame, collection.lcs), ignore_index=True)
    table["name"] = np.repeat(np.asarray(meta.get("idx_orig", meta.index)), counts)
    for fact in meta.columns.intersection(list(aliases.FACTS)):
        table[fact] = np.repeat(meta[fact].to_numpy(), counts)
    return _dust_free_by_default(table)


def skysurvey_table(dataset: Any, source: str) -> pd.DataFrame:
    """One long table; supernovae are named by their index among the targets."""
    table = complete_saved_table(index_to_columns(dataset.data))
    targets = getattr(dataset.targets, "data", None)
    if targets is None:
        return table
    if not targets.index.is_unique:
        raise EexsimError(f"{source}: several targets share an index. Pass one kind at a time.")
    facts = targets[targets.columns.intersection(list(aliases.FACTS))]
    return table.drop(columns=facts.columns, errors="ignore").join(facts, on="name")


def complete_saved_table(table: pd.DataFrame) -> pd.DataFrame:
    """A `DataSet.data` or a file of `save_tar`, named as in its object; any other as it is."""
    columns = table.columns.tolist()
    if "name" in columns:
        return table
    header = {key_of(key): value for key, value in table.attrs.get("meta", {}).items()}
    if key_of("idx_orig") in header:
        return table.assign(name=header[key_of("idx_orig")], mwebv=header.get("mwebv", 0.0))
    if "skynoise" not in columns:
        return table
    levels = (("index", "index_obs"), ("index", "level_1"), ("level_0", "level_1"))
    for target, observation in (*levels, ("index", "Unnamed: 1"), ("Unnamed: 0", "Unnamed: 1")):
        if target in columns and observation in columns:
            return _dust_free_by_default(table.rename(columns={target: "name"}))
    return table


def _dust_free_by_default(table: pd.DataFrame) -> pd.DataFrame:
    return table if find_column(table, aliases.FACTS["mwebv"]) else table.assign(mwebv=0.0)
