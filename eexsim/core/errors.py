"""The one exception and the one warning that users are meant to see."""


class EexsimError(Exception):
    """A mistake in the input. The message names the file, the place and the cure."""


class EexsimWarning(UserWarning):
    """A result holds, with a caveat that the user should know."""
