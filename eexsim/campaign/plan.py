"""Which blocks a campaign or one of its shards holds, and whether two are the same campaign."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from eexsim.campaign.engine import Task
from eexsim.config import Config
from eexsim.core.cautions import recorded_warnings, warning_keys
from eexsim.core.errors import EexsimError, Routine, issue_warnings
from eexsim.photometry.bands import edition_of

_FORMER_DEFAULTS = {"population.salt.abs_mag": -19.4}

# The settings that can name a file, each of which goes into a checksum.
_FILE_KEY = re.compile(
    r"survey\.(log|opsim)|(population\.salt|detector\.salt_fit)\.model"
    r"|population\.(census|custom\..+\.source)|bands\..+\.file"
)

# Versions that give an earlier one's rows from the same settings, and so may continue its work.
_SAME_ROWS_AS = {"0.2.0": "0.1.0"}


class Shard(NamedTuple):
    """Part `number` of `total`, counted from 1: every `total`-th block."""

    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, shard: str | tuple[int, int] | None) -> Shard:
        """From `"3/8"` or `(3, 8)`; None is the whole campaign."""
        if shard is None:
            return cls()
        text = shard if isinstance(shard, str) else "/".join(map(str, shard))
        match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
        if not (match and 1 <= int(match[1]) <= int(match[2])):
            raise EexsimError(f"--shard {text}: expected I/N with I from 1 to N, as in 3/8")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


def split_into_tasks(n: int, block_size: int, shard: Shard | None = None) -> list[Task]:
    """The blocks of `n` supernovae that belong to `shard`, in order."""
    number, total = shard or Shard()
    numbers = range(number - 1, -(-n // block_size), total)
    return [Task(k, min(block_size, n - k * block_size)) for k in numbers]


def plan_tasks(config: Config, shard: Shard | None = None) -> list[Task]:
    """The blocks of `config` that belong to `shard`, in order."""
    return split_into_tasks(config.n, config.block_size, shard)


def as_begun(config: Config, earlier: Mapping[str, Any] | None) -> Config:
    """`config` with the former defaults of the campaign that it continues, in place of today's."""
    stored = dict(flatten(earlier.get("config", {}))) if isinstance(earlier, Mapping) else {}
    asked, defaults = (dict(flatten(each.model_dump())) for each in (config, Config()))
    kept = {
        key: former
        for key, former in _FORMER_DEFAULTS.items()
        if stored.get(key) == former and asked[key] == defaults[key]
    }
    issue_warnings(
        Routine(
            f"this campaign keeps the {key} = {former} that it was begun with. A new one would "
            f"have {defaults[key]}."
        )
        for key, former in kept.items()
    )
    return config.replace(kept) if kept else config


def on_any_processor(checksums: Mapping[str, Any]) -> dict[str, Any]:
    """Flattened. The ZTF log has two, since AVX-512 rounds its camera's corners differently."""
    with_avx512 = "8343eeeec49cc563b30d8363fadf6b8b7df952c6ed62c30d1c3c735d44bef50c"
    without = "c52bad7c276193807b9d8845d1f2b75d42f31d818ad1b8f7c3b80d5d569802a0"
    return {key: without if value == with_avx512 else value for key, value in flatten(checksums)}


def moved_files(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, str]:
    """The new places of the files that one configuration names elsewhere than another.

    Only their checksums can show that they are the same files.
    """
    was = dict(flatten(old))
    return {
        key: place
        for key, place in flatten(new)
        if _FILE_KEY.fullmatch(key) and os.sep in str(place) and place != was.get(key, place)
    }


def differences(old: Mapping[str, Any], new: Mapping[str, Any], ignore: tuple[str, ...]) -> str:
    """How two campaigns' provenances differ in what decides their rows; empty if in nothing."""

    def identity(provenance: Mapping[str, Any]) -> dict[str, Any]:
        # Parsed, so that a setting which an older record lacks has its default.
        config = Config.parse(provenance["config"], "the campaign's configuration")
        values = {
            **config.model_dump(mode="json"),
            "shard": provenance["shard"],
            "eexsim version": provenance["versions"]["eexsim"],
            "checksum": on_any_processor(provenance["checksums"]),
        }
        return {key: value for key, value in flatten(values) if key not in ignore}

    was, now = identity(old), identity(new)
    if len({_SAME_ROWS_AS.get(v["eexsim version"], v["eexsim version"]) for v in (was, now)}) == 1:
        del was["eexsim version"], now["eexsim version"]
    changed = [key for key in {**was, **now} if was.get(key) != now.get(key)]
    # A checksum that only the newer record takes says nothing about the older one's data.
    data = [key for key in changed if key.startswith("checksum.") and key in was and key in now]
    moved = {} if data else moved_files(old["config"], new["config"])
    # Other settings read other data, so checksums are news only when the settings agree.
    settings = [key for key in changed if not (key.startswith("checksum.") or key in moved)]
    texts = [f"{key} was {was.get(key)!r}, now {now.get(key)!r}" for key in settings]
    texts = texts or [f"the data have changed ({key})" for key in data]
    return "; ".join(texts[:5] + [f"{len(texts) - 5} more"] * (len(texts) > 5))


def joint_warnings(provenances: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The `warning_keys` of a campaign whose parts have these provenances."""
    texts = [text for provenance in provenances for text in recorded_warnings(provenance)]
    made_with = [(each["versions"], edition_of(each)) for each in provenances]
    if any(each != made_with[0] for each in made_with):
        texts.append("Parts of this campaign were computed with different versions of libraries.")
    return warning_keys(texts)


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested tables' values by their dotted keys."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
