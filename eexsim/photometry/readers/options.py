"""What a photometry file may leave unsaid."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from eexsim.core.settings import Settings

TimeSystem = Literal[
    "auto", "mjd", "jd", "jd-2400000", "jd-2450000", "jd-2458000", "bkjd", "btjd", "excel"
]


class ReadOptions(Settings):
    """Settings for reading photometry. What a file states itself takes precedence."""

    band: str | None = Field(
        default=None, description="The band of files that name none, such as kepler."
    )
    survey: str | None = Field(
        default=None,
        description="The survey that one-letter bands belong to: ztf, ps1, sdss, lsst, ...",
    )
    band_map: str = Field(
        default="",
        pattern=r"^([^=,]+=[^=,]+(,[^=,]+=[^=,]+)*)?$",
        description="The bands behind a file's own labels, as in 'E=bessellb,F=bessellv'.",
    )
    zp: Annotated[float, Field(ge=-50, le=50)] | Literal["arbitrary"] | None = Field(
        default=None,
        description="The magnitude of unit flux in files that give none (23.9 for microjansky), "
        "or 'arbitrary' for an unknown flux scale.",
    )
    mag_system: Literal["auto", "ab", "vega"] = Field(
        default="auto",
        description="The magnitude system of UBVRI and UVOT photometry in files that state none.",
    )
    time_system: TimeSystem = Field(
        default="auto",
        description="The times of plain tables; auto tells MJD, JD and ISO dates apart.",
    )
    limit_sigma: float = Field(
        default=5.0,
        ge=1,
        le=10,
        description="The significance of upper limits, in standard deviations.",
    )
    quality_cuts: bool = Field(
        default=True, description="Drop the exposures that the survey advises against or flags."
    )
    dr2_flag_mask: int = Field(
        default=31,
        ge=0,
        le=1023,
        description="DR2 rows with any of these bits in `flag` are dropped.",
    )
    baseline: Literal["auto", "remove", "keep"] = Field(
        default="auto",
        description="Subtract the flux level without the supernova, per band and field; "
        "auto does so for IPAC and fpbot files, and wherever it is clearly not zero.",
    )
    baseline_until: float | None = Field(
        default=None,
        ge=0,
        le=100_000,
        description="The MJD at which the baseline ends; by default it is found from the data.",
    )
    rescale_errors: bool = Field(
        default=True,
        description="Enlarge errors to a removed baseline's scatter, else by IPAC's chi-square.",
    )
    match_radius: float = Field(
        default=2.0,
        gt=0,
        le=60,
        description="The radius of a catalogue match by position, arcseconds.",
    )
    without_photometry: Literal["auto", "keep", "skip"] = Field(
        default="auto",
        description="Keep catalogue rows without photometry as unreadable, or skip them; "
        "auto keeps them if at least half of the catalogue has photometry.",
    )
    # Stored campaigns lack these keys, and count as the same campaign only if they are None.
    name: str | None = Field(
        default=None,
        min_length=1,
        description="Join all files as this one supernova, whatever they are called.",
    )
    keep_duplicates: bool | None = Field(
        default=None,
        description="Keep apart light curves of different names that seem to be one supernova.",
    )
    brightness: Literal["flux", "mag"] | None = Field(
        default=None, description="Which to read of fluxes and magnitudes that disagree."
    )
    reject: str | None = Field(
        default=None,
        pattern=r"^[^&,]+(& *\d{1,18})?(,[^&,]+(& *\d{1,18})?)*$",
        description="Drop rows whose flag is set, has some bits or has some value: 'FLAG', "
        "'PHOTFLAG&1016' or 'grade=C'.",
    )

    @field_validator("baseline", mode="before")
    @classmethod
    def _from_switch(cls, value: Any) -> Any:
        return {True: "remove", False: "keep"}[value] if isinstance(value, bool) else value

    @field_validator("time_system", "mag_system", "survey", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value
