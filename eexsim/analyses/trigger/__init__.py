"""The score night by night, as a trigger for spectroscopy, and its efficiency."""

MAX_FIGURES = 50  # supernovae that the report draws
