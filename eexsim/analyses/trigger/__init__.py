"""The score night by night, as a trigger for spectroscopy, and its efficiency."""
