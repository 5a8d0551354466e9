"""The counts of Müller-Bravo et al. (2026) for ZTF DR2, beside a campaign's."""

from __future__ import annotations

import pandas as pd

from eexsim.infer.efficiency import of_class

FLAGGED, ANALYSED = 13, 645  # by two or more methods, at z <= 0.06: their section 5.3

# At all redshifts: their Table 1, and their sections 4.1 and 4.2.
REMAINING = {"all": 3628, "coverage": 2960, "first detection": 2813, "two early nights": 1792}
FLAGGED_BY_METHOD = {"salt": 15, "pl": 8, "mpl": 27, "nd": 34, "best": 17, "dd": 145, "ci": 199}

_NEARBY = "z <= 0.06"


def cut_flow_beside_paper(cut_flow: pd.DataFrame) -> pd.DataFrame:
    """The share that each of the paper's cuts keeps, of our injections and of its supernovae.

    They are not expected to agree. Its first row holds only classified supernovae, and ours every
    explosion. Ours must lie at z <= 0.06, a cut that the paper makes only in the last row.
    """
    ours = cut_flow.set_index("cut").loc[list(REMAINING), "remaining"]
    ours[_NEARBY] = ours.iloc[-1]
    theirs = pd.Series(REMAINING | {_NEARBY: ANALYSED})
    columns = {
        "ours": ours,
        "ours kept": ours / ours.shift(),
        "paper": theirs,
        "paper kept": theirs / theirs.shift(),
    }
    return pd.DataFrame(columns).rename_axis("cut").reset_index()


def rates_beside_paper(probabilities: pd.DataFrame) -> pd.DataFrame:
    """The share that each method flags: of our two classes at z <= 0.06, and of the paper's.

    `paper, observed` is at those redshifts, where the paper gives only `best`.
    """
    rows = [
        {
            "method": method,
            "ours, smooth": of_class(probabilities, method, False)["flagged"],
            "ours, excess": of_class(probabilities, method, True)["flagged"],
            "paper, observed": FLAGGED / ANALYSED if method == "best" else float("nan"),
            "paper, all z": count / REMAINING["two early nights"],
        }
        for method, count in FLAGGED_BY_METHOD.items()
    ]
    return pd.DataFrame(rows)
