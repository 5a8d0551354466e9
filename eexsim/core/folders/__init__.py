"""Output folders: each is one command's, is replaced whole, and keeps the user's own files."""

from eexsim.core.folders.manifest import (
    MANIFEST,
    REPORT,
    SUMMARY,
    is_as_written,
    is_cut_short,
    read_json,
    read_summary,
)
from eexsim.core.folders.replacing import check_folder, remove_results, replacing_results

__all__ = [
    "MANIFEST",
    "REPORT",
    "SUMMARY",
    "check_folder",
    "is_as_written",
    "is_cut_short",
    "read_json",
    "read_summary",
    "remove_results",
    "replacing_results",
]
