"""What a search has found, apart from how it is shown and written."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from eexsim.analyses.search.warnings import Trouble
from eexsim.config import Config
from eexsim.detect.pipeline import Analysis
from eexsim.marks import Marks


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SearchedSample:
    """The tables of `Detections`, and the fits behind them."""

    table: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    config: Config
    analysis: Analysis
    troubles: tuple[Trouble, ...] = ()
    marks: Marks = field(default_factory=Marks)

    @property
    def kept(self) -> pd.DataFrame:
        """The rows of `table` that the marks do not reject, which the other tables describe."""
        return self.table[~self.marks.rejects(self.table)]

    def __len__(self) -> int:
        return len(self.table)
