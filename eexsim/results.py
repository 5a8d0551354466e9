"""What every analysis is made of: a `Job` while it runs, and a `Result` afterwards.

Example:
    def measure(sources, out=None, *, config="ztf", overwrite=False):
        job = Job("measure", out, overwrite, config=config)
        lightcurves = job.read_sample(sources)
        return job.finish(Measurement(table=...))
"""

from __future__ import annotations

import abc
import html
import textwrap
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypeVar

import pandas as pd

from eexsim.campaign.provenance import without_grids_note
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.cautions import Cautions, recorded_warnings, warning_keys
from eexsim.core.constants import constants_of
from eexsim.core.errors import issue_warnings
from eexsim.core.folders import REPORT, SUMMARY, check_folder, replacing_results
from eexsim.core.notebook import as_printed, bullet_list
from eexsim.core.outputs import file_checksum, to_json, versions, write_json
from eexsim.core.settings import Settings
from eexsim.core.text_tables import write_csv
from eexsim.idle_settings import idle_settings
from eexsim.inputs import read_sample
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.labels import typeset

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eexsim.report.page import Page

Out: TypeAlias = str | Path | None
Outputs: TypeAlias = Mapping[str, pd.DataFrame | str | Callable[[Path], None]]
AnyResult = TypeVar("AnyResult", bound="Result")

_RECORD_TITLES = {
    "reading": "How the input was read",
    "settings": "Settings",
    "config": "Configuration",
    "simulation": "Simulation",
    "versions": "Versions",
    "checksums": "Checksums",
    "constants": "Constants",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(abc.ABC):
    """What a job returns. Each kind supplies `answer`, `findings`, `outputs` and `page`.

    Attributes:
        warnings: What a user should know before trusting the result.
        command: The command that makes it.
        record: The settings, configuration, seed, versions and checksums behind it.
    """

    warnings: tuple[str, ...] = ()
    command: str = ""
    record: dict[str, Any] = field(default_factory=dict)
    shown_as_printed: ClassVar[bool] = False  # in a notebook, in place of the page's first table

    @abc.abstractmethod
    def answer(self) -> str:
        """The result in a plain sentence or two."""

    @abc.abstractmethod
    def findings(self) -> dict[str, Any]:
        """The keys of summary.json that are this result's own."""

    def outputs(self) -> Outputs:
        """Tables and texts by their paths in the folder, such as `fits.csv`."""
        return {}

    @abc.abstractmethod
    def page(self) -> Page:
        """The report, without the answer and the warnings at its top or the record at its end."""

    def details(self) -> str:
        """What the command prints after the answer."""
        return ""

    def cautions(self) -> Cautions:
        """The warnings by gravity: `invalidating`, `to_check` and `routine`."""
        return Cautions.of(without_grids_note(self.warnings))

    def opening(self) -> str:
        """The answer and the trust in it, as printed. Paths and names are never broken."""
        wrapper = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)
        return "\n".join(map(wrapper.fill, self.cautions().opening(self.answer())))

    def next_step(self, folder: Path) -> str:
        """What the command prints last: how to use what it wrote into `folder`."""
        return ""

    def __str__(self) -> str:
        return f"{self.opening()}\n\n{self.details()}".rstrip()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        cautions = self.cautions()
        opening = f"<p><b>{html.escape(typeset(self.answer()))}</b> {cautions.trust()}</p>"
        return opening + bullet_list(cautions.lines()) + self._details_html()

    def _details_html(self) -> str:
        details = self.details()
        if self.shown_as_printed:
            return as_printed(details)
        printed = f"<details><summary>As printed</summary>{as_printed(details)}</details>"
        return self.page().preview() + printed * bool(details)

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        cautions = self.cautions()
        head = {
            "command": self.command,
            "answer": " ".join(cautions.opening(self.answer())),
            "quotable": not cautions.invalidating,
            "gravity": cautions.gravity(),
        }
        return head | self.findings() | {"warnings": list(self.warnings)} | self.record

    def figure(self, name: str | None = None) -> Figure:
        """The report's first figure, or the one that it saves as figures/NAME.png."""
        return self.page().get_figure(name)

    def write(self, folder: str | Path, *, overwrite: bool = True) -> Path:
        """Write the tables, summary.json, report.html and figures/, as `out` would have.

        The same command's earlier results in `folder` are replaced, whole or not at all. Other
        files stay. With `overwrite=False`, a folder that holds anything is refused.
        """
        with replacing_results(folder, self.command, overwrite) as staged:
            write_result(self, staged)
        return Path(folder)


def write_outputs(folder: Path, outputs: Outputs) -> None:
    """Tables as CSV, and texts as they are. A function writes to the path that it is given."""
    for name, content in outputs.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content, encoding="utf-8")
        elif isinstance(content, pd.DataFrame):
            write_csv(content, folder / name)
        else:
            content(folder / name)


def write_result(result: Result, folder: Path) -> None:
    """All its files, into an empty folder. The report ends with the summary's record."""
    write_outputs(folder, result.outputs())
    summary, page = result.summary(), result.page()
    write_json(summary, folder / SUMMARY)
    if page.opening is None:
        page.open_with(result.answer(), result.cautions())
    page.section("Record")
    for key, title in _RECORD_TITLES.items():
        if summary.get(key):
            page.details(title, to_json(summary[key]))
    page.write(folder / REPORT)


class Job:
    """One run of a command: it checks `out` first, notes what is read, and writes the result.

    Attributes:
        config: The configuration, loaded; None for a job that has none.
        settings: The job's own settings, if it has any.
        code: The job's module, if the record is to hold the constants of its method.
        checksums: For the record. Those of input files are under `inputs`.
        warnings: Those noted so far.
    """

    def __init__(
        self,
        command: str,
        out: Out = None,
        overwrite: bool = False,
        *,
        config: ConfigLike | None = None,
        settings: Settings | None = None,
        code: str = "",
    ) -> None:
        self.command, self.settings, self.code = command, settings, code
        self.out, self._overwrite = None if out is None else Path(out), overwrite
        self.config: Config | None = None if config is None else load_config(config)
        self.checksums: dict[str, Any] = {"inputs": {}}
        self.warnings: list[str] = [*idle_settings(self.config)] if self.config else []
        self._readings: list[dict[str, Any]] = []
        if self.out is not None:
            check_folder(self.out, command, overwrite)

    def warn(self, *texts: str) -> None:
        """Add warnings, which `finish` issues and puts before the result's own."""
        self.warnings += texts

    def note_inputs(self, paths: Iterable[Path]) -> None:
        """Record the checksums of files that were read."""
        self.checksums["inputs"] |= {str(path): file_checksum(path) for path in paths}

    def writing(self) -> AbstractContextManager[Path]:
        """An empty folder whose files become the results in `out`, for a job without a `Result`."""
        assert self.out is not None
        return replacing_results(self.out, self.command, self._overwrite)

    def read_sample(
        self, sources: Any, catalog: Any = None, z: float | None = None, jobs: int | None = 1
    ) -> LightCurves:
        """Light curves as `detect` reads them, with their checksums and warnings noted."""
        lightcurves, checksums = read_sample(sources, catalog, z, self.config or Config(), jobs)
        self.checksums["inputs"] |= checksums
        self.warn(*lightcurves.warnings)
        self._readings += [reading.summary() for reading in lightcurves.readings]
        return lightcurves

    def record(self) -> dict[str, Any]:
        """The end of summary.json. The seed is that of the settings, if they have one."""
        readers = [read_sample.__module__] * bool(self._readings)
        return {
            **({"reading": self._readings} if self._readings else {}),
            "settings": self.settings and self.settings.model_dump(mode="json"),
            "config": self.config and self.config.model_dump(mode="json"),
            "seed": getattr(self.settings, "seed", self.config and self.config.seed),
            "versions": versions(),
            "checksums": self.checksums,
            **({"constants": constants_of(self.code, *readers)} if self.code else {}),
        }

    def finish(self, result: AnyResult) -> AnyResult:
        """`result` with the job's record and warnings, which are issued; written, given `out`.

        Keys in the result's own `record` take the place of the job's.
        """
        warnings = tuple(recorded_warnings(warning_keys([*self.warnings, *result.warnings])))
        record = self.record() | result.record
        result = replace(result, command=self.command, warnings=warnings, record=record)
        issue_warnings(Cautions.of(without_grids_note(warnings)).lines(), depth=2)
        if self.out is not None:
            result.write(self.out, overwrite=self._overwrite)
        return result
