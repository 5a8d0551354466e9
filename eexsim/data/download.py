"""One file from the network to the disk, whole or not at all."""

from __future__ import annotations

import shutil
import time
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from pathlib import Path

from eexsim._version import __version__
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import file_checksum

RETRY_PAUSES = (1.0, 5.0)  # seconds
_TIMEOUT = 60


class NotOnServerError(EexsimError):
    """The server has no such file."""


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """Save `url` as `target`, which appears only once it is complete and has the right checksum."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.part")
    try:
        _transfer_with_retries(url, partial)
        if sha256 and file_checksum(partial) != sha256:
            raise EexsimError(f"{url} does not have the checksum that eexsim expects")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _transfer_with_retries(url: str, partial: Path) -> None:
    for pause in (*RETRY_PAUSES, None):
        try:
            return _transfer(url, partial)
        except (OSError, HTTPException) as error:
            status = error.code if isinstance(error, urllib.error.HTTPError) else None
            if status == 404:
                raise NotOnServerError(f"{url} is not on the server") from None
            if pause is None or status in (401, 403):
                raise EexsimError(f"cannot download {url} ({error})") from None
            time.sleep(pause)


def _transfer(url: str, partial: Path) -> None:
    request = urllib.request.Request(
        urllib.parse.quote(url, safe=":/"), headers={"User-Agent": f"eexsim/{__version__}"}
    )
    with urllib.request.urlopen(request, timeout=_TIMEOUT) as response, partial.open("wb") as file:
        shutil.copyfileobj(response, file)
        if file.tell() != int(response.headers.get("Content-Length", file.tell())):
            raise HTTPException("the connection closed early")
    with partial.open("rb") as file:
        if file.read(64).lstrip().lower().startswith((b"<!doctype", b"<html")):
            raise EexsimError(f"{url} gave a web page instead of data")
