"""Frozen settings that are validated once and refuse unknown keys."""

from __future__ import annotations

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from eexsim.core.errors import EexsimError


def _increasing(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("give the lower bound first")
    return bounds


Increasing = AfterValidator(_increasing)
Range = Annotated[tuple[float, float], Increasing]


class Settings(BaseModel):
    """Base of every configuration table. `Field(description=...)` documents each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: str = "settings") -> Self:
        """Validate `values`; an error names `source` and every offending key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(cls._explain(problem) for problem in error.errors())
            raise EexsimError(f"{source}: {problems}") from None

    @classmethod
    def resolve(cls, settings: SettingsLike = None, /, **shorthand: Any) -> Self:
        """A job's `settings=`, changed by those of its keywords that are not None."""
        return cls().updated(settings, **shorthand)

    def updated(self, settings: SettingsLike = None, /, **shorthand: Any) -> Self:
        """As `resolve`, with these values in place of the defaults."""
        if isinstance(settings, str | Path):
            base = self.replace(read_toml(settings), str(settings))
        elif isinstance(settings, Mapping | None):
            base = self.replace(settings or {})
        elif isinstance(settings, type(self)):
            base = settings
        else:
            kind = type(self).__name__
            raise EexsimError(f"settings: expected a {kind}, a dictionary or a TOML file")
        return base.replace({key: v for key, v in shorthand.items() if v is not None})

    def replace(self, changes: Mapping[str, Any], source: str = "settings") -> Self:
        """A validated copy with `changes`, whose keys may be dotted: `{"salt.window": 3}`."""
        values = self.model_dump()
        for key, value in self._dotted(changes):
            *tables, leaf = key.split(".")
            table = values
            for name in tables:
                table = table.setdefault(name, {})
                if not isinstance(table, dict):
                    raise EexsimError(f"{source}: {name} is a value, so {key} does not exist")
            table[leaf] = value
        return self.parse(values, source)

    def changed(self, keys: tuple[str, ...]) -> list[str]:
        """Those of `keys` that differ from their defaults."""
        return [key for key in keys if getattr(self, key) != type(self).model_fields[key].default]

    def _dotted(self, changes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        """`{"salt": {"window": 3}}` as `salt.window`, so that the table keeps its other keys."""
        for key, value in changes.items():
            table: Any = self
            for name in f"{prefix}{key}".split("."):
                table = getattr(table, name, None)
            if isinstance(table, Settings) and isinstance(value, Mapping):
                yield from self._dotted(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    @classmethod
    def _explain(cls, problem: Any) -> str:
        place = [str(part) for part in problem["loc"]]
        key = ".".join(place)
        if problem["type"] == "extra_forbidden":
            known = cls._keys_under(place[:-1])
            elsewhere = [name for name in cls._dotted_keys() if name.endswith(f".{place[-1]}")]
            close = " or ".join(elsewhere or difflib.get_close_matches(place[-1], known, n=1))
            hint = f"did you mean {close}?" if close else f"known keys: {', '.join(known)}"
            return f"unknown key {key} ({hint})"
        message = problem["msg"].removeprefix("Value error, ")
        if isinstance(problem["input"], Mapping):
            return f"{key}: {message}" if key else message
        return f"{key} = {problem['input']!r}: {message}"

    @classmethod
    def _dotted_keys(cls) -> Iterator[str]:
        for name, field in cls.model_fields.items():
            yield name
            if isinstance(field.default, Settings):
                yield from (f"{name}.{key}" for key in field.default._dotted_keys())

    @classmethod
    def _keys_under(cls, tables: list[str]) -> list[str]:
        model: Any = cls
        for name in tables:
            field = getattr(model, "model_fields", {}).get(name)
            model = field.annotation if field else None
        return list(getattr(model, "model_fields", {}))


SettingsLike = Settings | Mapping[str, Any] | str | Path | None


def read_toml(path: str | Path) -> dict[str, Any]:
    """A TOML file that a user wrote."""
    from eexsim.core.tabular.files import decode, read_bytes  # --help needs no pandas

    try:
        return tomllib.loads(decode(read_bytes(path), str(path)))
    except tomllib.TOMLDecodeError as error:
        raise EexsimError(f"{path} is not valid TOML: {error}") from None
