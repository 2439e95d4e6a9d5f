"""Runs epidemiological studies, and gives their published tables as data frames."""

from ._command import ClaimError, StudyError, run
from ._results import Results, read

__all__ = ["ClaimError", "Results", "StudyError", "read", "run"]
