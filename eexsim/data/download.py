"""One file from the network to the disk, whole or not at all."""

from __future__ import annotations

import urllib.parse
from pathlib import Path

from eexsim._version import __version__
from eexsim.core.errors import EexsimError

_RETRIES = 2
_TIMEOUT = 60


class NotOnServerError(EexsimError):
    """The server has no such file."""


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """Save `url` as `target`, which appears only once it is complete and has the right checksum."""
    import pooch  # only a fetch need wait for this
    import requests

    pooch.get_logger().setLevel("WARNING")  # it would name each of some thousand files
    if sha256 is None:  # pooch would then take whatever is there as current
        target.unlink(missing_ok=True)
    name, address = target.name, urllib.parse.quote(url, safe=":/")
    store = pooch.Pooch(target.parent, "", {name: sha256}, {name: address}, _RETRIES)
    try:
        store.fetch(name, downloader=_transfer)
    except requests.RequestException as error:
        raise EexsimError(f"cannot download {url} ({error})") from None
    except ValueError:
        raise EexsimError(f"{url} does not have the checksum that eexsim expects") from None


def _transfer(url: str, partial: str, store: object) -> None:
    """One attempt. An `EexsimError` is a failure that pooch does not retry."""
    import pooch
    import requests

    headers = {"User-Agent": f"eexsim/{__version__}"}
    Path(partial).unlink()  # pooch's own is private, and a data folder may be shared
    try:
        pooch.HTTPDownloader(timeout=_TIMEOUT, headers=headers)(url, partial, store)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", None)
        if status == 404:
            raise NotOnServerError(f"{url} is not on the server") from None
        if status in (401, 403):
            raise EexsimError(f"cannot download {url} ({error})") from None
        raise
    with Path(partial).open("rb") as file:
        if file.read(64).lstrip().lower().startswith((b"<!doctype", b"<html")):
            raise EexsimError(f"{url} gave a web page instead of data")
