"""The commands that print a configuration or a plan, to start your own from."""

from __future__ import annotations

from eexsim.config import ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.toml import to_toml
from eexsim.surveys.plan_settings import read_plan, shipped_plans


def init(config: ConfigLike = "ztf") -> str:
    """Print a commented TOML configuration with every setting."""
    return to_toml(load_config(config)).removesuffix("\n")


def list_logs() -> str:
    """List the bundled log and the shipped cadence plans."""
    plans = [f"{n:<18}plan  {read_plan(path).description}" for n, path in shipped_plans().items()]
    return "\n".join([f"{'ztf':<18}log   The real ZTF log over the span of the SN Ia DR2", *plans])


def show_plan(name: str) -> str:
    """Print the TOML of a plan that `eexsim logs list` names."""
    plans = shipped_plans()
    if name not in plans:
        raise EexsimError(f"no plan is called {name!r}; there are {', '.join(plans)}")
    return plans[name].read_text(encoding="utf-8").removesuffix("\n")
