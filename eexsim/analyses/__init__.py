"""One folder for each feature: its `job.py`, `report.py`, `command.py` and its own science.

Every `command.py` below this package is imported for `--help`, and its `register(app)` is called.
So it, and each `__init__.py`, imports the science only inside functions.
"""
