"""The public interface: `from eexsim import api`. Jobs are named as the commands are.

Whatever is not reached through `__all__` is internal, and may change in any release.
"""

from eexsim.analyses.campaigns.export import export
from eexsim.analyses.campaigns.job import run
from eexsim.analyses.campaigns.merge import merge
from eexsim.analyses.campaigns.reanalyse import reanalyse
from eexsim.analyses.campaigns.simulate import simulate
from eexsim.analyses.census.job import census
from eexsim.analyses.demo.job import demo
from eexsim.analyses.diversity.subtypes import job as subtypes
from eexsim.analyses.diversity.templates import job as template
from eexsim.analyses.forecast.job import forecast
from eexsim.analyses.forecast.sweep import Sweep
from eexsim.analyses.inspection.job import inspect_photometry as inspect
from eexsim.analyses.logs.job import inspect_log
from eexsim.analyses.magee.job import magee
from eexsim.analyses.magee.recovery.job import recovery
from eexsim.analyses.noise.job import noise
from eexsim.analyses.rate.job import rate
from eexsim.analyses.search.job import detect
from eexsim.analyses.trigger.efficiency import trigger_efficiency
from eexsim.analyses.trigger.job import trigger
from eexsim.analyses.twins.job import twins
from eexsim.campaign.runner import inject_and_detect
from eexsim.campaign.store import open_campaign
from eexsim.config import load_config
from eexsim.core.errors import EexsimError, EexsimWarning
from eexsim.data.fetch import fetch
from eexsim.models.load import load_grid
from eexsim.models.sncosmo_bridge import to_bandpass, to_source
from eexsim.photometry.bands import register_band
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import ReadOptions, read_lightcurves

__all__ = [
    "EexsimError",
    "EexsimWarning",
    "LightCurves",
    "ReadOptions",
    "Sweep",
    "census",
    "demo",
    "detect",
    "export",
    "fetch",
    "forecast",
    "inject_and_detect",
    "inspect",
    "inspect_log",
    "load_config",
    "load_grid",
    "magee",
    "merge",
    "noise",
    "open_campaign",
    "rate",
    "read_lightcurves",
    "reanalyse",
    "recovery",
    "register_band",
    "run",
    "simulate",
    "subtypes",
    "template",
    "to_bandpass",
    "to_source",
    "trigger",
    "trigger_efficiency",
    "twins",
]
