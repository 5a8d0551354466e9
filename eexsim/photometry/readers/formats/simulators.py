"""Light curves made by simsurvey and skysurvey, as plain tables. Neither package is imported.

Only the redshift, the position and the Milky Way reddening are taken from the simulated truth.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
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
    return table


def skysurvey_table(dataset: Any, source: str) -> pd.DataFrame:
    """One long table; supernovae are named by their index among the targets."""
    table = name_skysurvey_rows(index_to_columns(dataset.data))
    targets = getattr(dataset.targets, "data", None)
    if targets is None:
        return table
    if not targets.index.is_unique:
        raise EexsimError(f"{source}: several targets share an index. Pass one kind at a time.")
    facts = targets[targets.columns.intersection(list(aliases.FACTS))]
    return table.drop(columns=facts.columns, errors="ignore").join(facts, on="name")


def name_skysurvey_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A saved `DataSet.data` with its first index level as `name`; any other table as it is."""
    columns = table.columns.tolist()
    if "skynoise" not in columns or "name" in columns:
        return table
    levels = (("index", "index_obs"), ("index", "level_1"), ("level_0", "level_1"))
    for target, observation in (*levels, ("index", "Unnamed: 1"), ("Unnamed: 0", "Unnamed: 1")):
        if target in columns and observation in columns:
            return table.rename(columns={target: "name"})
    return table
