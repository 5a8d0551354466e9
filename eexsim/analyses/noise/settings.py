"""Which photometry the noise is measured in."""

from pydantic import Field

from eexsim.core.settings import Settings


class BaselineSettings(Settings):
    """The epochs that count as a baseline, from before the explosion."""

    days_before_peak: float = Field(
        30.0, gt=0, description="They are earlier than this; rest-frame days if z is known."
    )
