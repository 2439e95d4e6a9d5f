"""Runs the `studyc` command that was installed with this module."""

import subprocess
import warnings
from collections.abc import Mapping, Sequence
from importlib.metadata import files
from os import PathLike
from pathlib import Path

from ._results import Results, read

CLAIM_FAILED = 3


class StudyError(Exception):
    """The study or its data is at fault. The message is that of the command."""


class ClaimError(StudyError):
    """A claim does not hold. The report was written, and `results` has it."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message, results)
        self.results = results

    def __str__(self) -> str:
        return str(self.args[0])


def program() -> str:
    """The wheel's own command, since the PATH may lack it or have another version."""
    for file in files("studyc") or []:
        if file.name in ("studyc", "studyc.exe"):
            return str(file.locate())
    raise StudyError(
        "the command `studyc` is not installed with this module; install the wheel again"
    )


def run(
    study: str | PathLike[str],
    *,
    out: str | PathLike[str] = "reports",
    data: str | PathLike[str] | None = None,
    params: Mapping[str, str | float | bool] | None = None,
    formats: Sequence[str] = (),
    dummy: bool = False,
    blind: bool = False,
) -> Results:
    """Runs a study, writes its report under `out`, and returns the results.

    A value of `params` is written as in the study, such as `"180 days"`. `formats` are those
    to write besides HTML and Markdown, such as `["docx"]`.
    """
    options = [f"--out={Path(out)}"]
    if data is not None:
        options.append(f"--data={Path(data)}")
    if formats:
        options.append(f"--format={formats if isinstance(formats, str) else ','.join(formats)}")
    for name, value in (params or {}).items():
        options.append(f"--set={name}={str(value).lower() if isinstance(value, bool) else value}")
    options += [flag for flag, is_on in (("--dummy", dummy), ("--blind", blind)) if is_on]
    command = [program(), "run", *options, "--", str(Path(study))]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    message = done.stderr.strip()
    if done.returncode not in (0, CLAIM_FAILED):
        raise StudyError(message or f"studyc stopped with the status {done.returncode}")
    results = read(Path(out) / Path(study).stem)
    if done.returncode == CLAIM_FAILED:
        raise ClaimError(message, results)
    if message:
        warnings.warn(message, stacklevel=2)
    return results
