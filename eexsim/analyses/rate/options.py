"""The options of the commands that infer R_x; each is short for a key of `RateSettings`."""

from typing import Annotated

from eexsim.cli.options import setting
from eexsim.infer.settings import RateSettings

Statistic = Annotated[
    str | None,
    setting(RateSettings, "statistic", "NAME", "best, pattern, score, or a method such as salt."),
]
Prior = Annotated[
    str | None, setting(RateSettings, "prior", "NAME", "uniform, jeffreys or beta:A,B.")
]
Mix = Annotated[
    str | None,
    setting(RateSettings, "mix", "HOW", "marginalise over the families' mix, or keep it fixed."),
]
Match = Annotated[
    str | None,
    setting(
        RateSettings,
        "match",
        "WHEN",
        "Weight injections to the sample's M, x1 and c: auto, always, never.",
    ),
]
Completeness = Annotated[
    str | None,
    setting(RateSettings, "completeness", "NAME", "Spectroscopic completeness: none or bts."),
]
Subtypes = Annotated[
    list[str] | None,
    setting(
        RateSettings, "subtypes", "NAME", "Use only this subtype; may be repeated.", "--subtype"
    ),
]
