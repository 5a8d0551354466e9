"""The one exception and the one warning that users are meant to see."""

import warnings
from collections.abc import Iterable


class EexsimError(Exception):
    """A mistake in the input. The message names the file, the place and the cure."""


class EexsimWarning(UserWarning):
    """A result holds, with a caveat that the user should know."""


def issue_warnings(texts: Iterable[str]) -> None:
    """Pass a job's caveats on to whoever called it."""
    for text in texts:
        warnings.warn(text, EexsimWarning, stacklevel=3)
