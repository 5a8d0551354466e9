"""Several classifications of a supernova into one (Dimitriadis et al. 2025, section 3.1)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.subtypes import figures
from eexsim.analyses.diversity.tables import TableResult, plain_table, require_columns
from eexsim.core.errors import EexsimError, first_few
from eexsim.photometry.subtypes import UNTYPED, standard_subtype
from eexsim.report.page import Page
from eexsim.results import Outputs

CLASSES = ("snia", "snia-norm", "snia-91T", "snia-91bg", "snia-other", "non-snia", "unclear")
ROLES = ("user", "expert", "arbiter")
NEEDS_ARBITER = "needs arbiter"

_MIN_USERS, _MIN_EXPERTS = 3, 2
_SUBTYPES = {name: standard_subtype(name) for name in CLASSES}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classifications(TableResult):
    """`table` has each supernova's class, and the `source` that decided it."""

    def answer(self) -> str:
        decided = self.table["classification"].count()
        return f"The votes give a class to {decided:,} of {len(self.table):,} supernovae."

    def details(self) -> str:
        return plain_table(self.table.value_counts(["subtype", "source"]).reset_index())

    def findings(self) -> dict[str, Any]:
        return {key: self.table[key].value_counts().to_dict() for key in ("subtype", "source")}

    def outputs(self) -> Outputs:
        return {"classifications.csv": self.table}

    def page(self) -> Page:
        page = Page("Classifications", "Several votes made into one", LABELS)
        caption = "The final classes, by who decided them."
        page.figure(figures.classes_figure(self.table), "classifications", caption)
        page.table(self.table)
        return page


def consensus(votes: Sequence[str], quorum: int) -> tuple[str | None, str]:
    """The class on which at least `quorum` votes agree, or None, and the rule that decided."""
    kinds = set(votes)
    if len(votes) < quorum:
        return None, "too few votes"
    if "unclear" in kinds:
        clear = [vote for vote in votes if vote != "unclear"]
        if 2 * len(clear) <= len(votes):
            return None, "half or more unclear"
        verdict, rule = consensus(clear, quorum)
        return verdict, f"{rule}, without the unclear"
    if len(kinds) == 1:
        return votes[0], "all agree"
    if kinds == {"snia", "snia-norm"}:
        return "snia-norm", "snia and snia-norm"
    return None, "types disagree" if "non-snia" in kinds else "subtypes disagree"


def _decide(votes: pd.DataFrame) -> tuple[str | None, str, str]:
    """Class, source and rule. An arbiter outranks the experts, who outrank everyone."""
    classes, roles = votes["classification"].to_numpy(), votes["role"].to_numpy()
    if rulings := set(classes[roles == "arbiter"]):
        if len(rulings) > 1:
            return None, NEEDS_ARBITER, "arbiters disagree"
        return rulings.pop(), "arbiter", "ruling"
    verdict, rule = consensus(list(classes[roles == "expert"]), _MIN_EXPERTS)
    if verdict:
        return verdict, "expert", rule
    verdict, rule = consensus(list(classes), _MIN_USERS)
    return verdict, "auto" if verdict else NEEDS_ARBITER, rule


def _spelled(cells: pd.Series, known: Sequence[str], source: str) -> pd.Series:
    values = cells.astype(str).str.strip().str.lower().map({name.lower(): name for name in known})
    if values.isna().any():
        row = int(values.isna().argmax())
        raise EexsimError(
            f"{source}, row {row + 1}: {cells.name} is {cells.iloc[row]!r}. "
            f"Use one of {', '.join(known)}."
        )
    return values


def combine_classifications(votes: pd.DataFrame, source: str = "votes") -> Classifications:
    """One row per supernova: `name, subtype, classification, source, rule, n_votes`.

    `votes` has the columns `name, user, classification` and, optionally, `role` (`user`, `expert`
    or `arbiter`). If a user classified a supernova twice, the later row counts.
    """
    require_columns(votes, ("name", "user", "classification"), source)
    if votes.empty or votes[["name", "user"]].isna().any(axis=None):
        raise EexsimError(f"{source}: give one row per vote, each with a name and a user")
    roles = votes.assign(role=votes.get("role"))["role"].astype(object).fillna("user")
    votes = votes.assign(
        classification=_spelled(votes["classification"], CLASSES, source),
        role=_spelled(roles, ROLES, source),
    )
    voter = votes[["name", "user"]].assign(rules=votes["role"] == "arbiter")
    replaced = voter.duplicated(keep="last")
    rows = [
        (name, *_decide(group), len(group))
        for name, group in votes[~replaced].groupby("name", sort=False)
    ]
    table = pd.DataFrame(rows, columns=["name", "classification", "source", "rule", "n_votes"])
    table.insert(1, "subtype", table["classification"].map(_SUBTYPES).fillna(UNTYPED))
    warnings = []
    if replaced.any():
        warnings.append(f"{replaced.sum()} vote(s) gave way to a later one by the same user.")
    if len(open_cases := table["name"][table["source"] == NEEDS_ARBITER]):
        warnings.append(
            f"{len(open_cases)} supernova(e) need an arbiter: {first_few(open_cases, 5)}."
        )
    return Classifications(table=table, warnings=tuple(warnings))
