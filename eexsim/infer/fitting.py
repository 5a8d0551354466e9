"""The fit of one comparison, repeated without any method that the campaign does not describe."""

from __future__ import annotations

from eexsim.infer import checks
from eexsim.infer.comparison import Comparison
from eexsim.infer.outcomes import Flags, Outcome
from eexsim.infer.posterior import CountLikelihood, Posterior


def fit_and_check(
    comparison: Comparison, effort: float = 1.0
) -> tuple[Outcome, CountLikelihood, Posterior, dict[str, dict[str, float]]]:
    """The fit, and the checks of the methods that it had to do without.

    A pattern of flags loses its worst method for as long as one fails: a detector that fires
    more often on smooth models than on real supernovae would otherwise drag R_x down.
    """
    outcome = comparison.outcome()
    dropped: dict[str, dict[str, float]] = {}
    methods = outcome.methods if isinstance(outcome, Flags) and len(outcome.methods) > 1 else ()
    alone = {method: comparison.likelihood(Flags((method,))) for method in methods}
    while True:
        likelihood = comparison.likelihood(outcome)
        posterior = likelihood.fit(comparison.settings, effort=effort)
        found = {method: checks.check_flag(alone[method], posterior) for method in methods}
        failed = [
            (found[m]["p_value"], m) for m in found if found[m]["p_value"] < checks.SIGNIFICANT
        ]
        if not failed or len(methods) == 1:
            return outcome, likelihood, posterior, dropped
        worst = min(failed)[1]
        dropped[worst] = found[worst]
        methods = tuple(method for method in methods if method != worst)
        outcome = Flags(methods)
