"""The one list of detectors. Settings, columns, figures and commands all follow from it."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from eexsim.detect.sample import Sample
    from eexsim.detect.settings import DetectorSettings
    from eexsim.detect.verdict import Verdict


@dataclass(frozen=True)
class Detector:
    """One method. Its key in `DETECTORS`, NAME, gives the columns `flag_NAME` and `reason_NAME`.

    Attributes:
        title: Its name in reports.
        function: `module:function` in `methods/`. As text, because that module reads the settings.
        kind: A `residual` method looks for data above a smooth model and votes for `flag_best`; it
            needs a setting `NAME.window` and a column `pull_NAME`. A `model` method asks whether
            models with an excess fit better, and needs a column `NAME_probability`.
        uses_grid: Whether it fits the models of `detector.grid`.
    """

    title: str
    function: str
    kind: Literal["residual", "model", "other"] = "other"
    uses_grid: bool = False

    def __call__(self, sample: Sample, settings: DetectorSettings) -> Verdict:
        return pkgutil.resolve_name(f"eexsim.detect.methods.{self.function}")(sample, settings)


DETECTORS = {
    "salt": Detector("SALT", "salt:detect_salt", "residual"),
    "pl": Detector("power law", "power_law:detect_power_law", "residual"),
    "mpl": Detector("modified power law", "power_law:detect_modified_power_law", "residual"),
    "nd": Detector("56Ni grid", "nickel:detect_nickel", "residual", uses_grid=True),
    "dd": Detector(
        "double detonation", "excess_models:detect_double_detonation", "model", uses_grid=True
    ),
    "ci": Detector(
        "companion interaction", "excess_models:detect_companion", "model", uses_grid=True
    ),
    "score": Detector("score", "score:detect_score"),
}

METHOD_NAMES = {name: detector.title for name, detector in DETECTORS.items()}
RESIDUAL_METHODS, MODEL_METHODS, OTHER_METHODS = (
    tuple(name for name, detector in DETECTORS.items() if detector.kind == kind)
    for kind in ("residual", "model", "other")
)
MODEL_FLAGS_NOTE = (
    "The double-detonation (dd) and companion (ci) flags are not evidence of an excess: they "
    "respond to the shape of the whole rise, and fire on many smooth supernovae."
)


def model_flags_note(shown: Iterable[str]) -> list[str]:
    """`MODEL_FLAGS_NOTE`, if it applies to any of the methods `shown`."""
    return [MODEL_FLAGS_NOTE] * any(method in MODEL_METHODS for method in shown)


if TYPE_CHECKING:
    Method = str
    Flag = str
else:
    Method = Literal[*DETECTORS]
    Flag = Literal["best", *DETECTORS]
