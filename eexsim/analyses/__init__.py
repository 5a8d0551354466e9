"""One folder for each feature: its `job.py`, its report and its own science.

`--help` imports these folders' `__init__.py` and `settings.py`, so those import no science.
"""
