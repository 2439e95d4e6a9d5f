"""Runs studyc and its peers in turns, and prints how they compare."""

import functools
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent
TARGET = BENCHES.parent / "target"

Command = Sequence[str | Path]
Answer = Callable[[Any], list[float]]


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: float
    answer: list[float]


@functools.cache
def built(*selection: str) -> Path:
    """The one program that cargo builds for these options."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    printed = subprocess.check_output([*command, "--quiet", *selection], cwd=BENCHES)
    programs = [json.loads(line) for line in printed.splitlines()]
    (own,) = (
        one
        for one in programs
        if one.get("target", {}).get("name") == selection[-1] and one.get("executable")
    )
    return Path(own["executable"])


def studyc() -> Path:
    return Path(os.environ.get("STUDYC") or built("--bin", "studyc"))


def work_folder(name: str) -> Path:
    folder = TARGET / "benches" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def measure(
    command: Command, folder: Path, exit_code: int = 0, is_quiet: bool = False
) -> tuple[float, float, bytes]:
    """The process's seconds, its peak memory in MiB on Linux, and what it printed."""
    start, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(BENCHES)}
    errors = subprocess.STDOUT if is_quiet else None
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=errors
    ) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != exit_code:
        raise SystemExit(f"{' '.join(map(str, command))} failed\n{printed[-2000:].decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def module(name: str, *arguments: str) -> Command:
    return [sys.executable, "-m", name, *arguments]


def prepared(name: str, *commands: Command) -> Path:
    """The folder in which these commands have made data, now or earlier."""
    folder = work_folder(name)
    if not (folder / "whole").exists():
        for command in commands:
            measure(command, folder)
        (folder / "whole").touch()
    return folder


def run_study(study: str | Path, folder: Path, answer_of: Answer, data: str = "data.toml") -> Run:
    """Times the whole process, report included. A bare name is one of the studies here."""
    path = study if isinstance(study, Path) else BENCHES / "studies" / f"{study}.study"
    seconds, mebibytes, _ = measure([studyc(), "run", path, "--data", data], folder)
    written = folder / "reports" / path.stem / "results.json"
    return Run(seconds, mebibytes, answer_of(json.loads(written.read_text())["results"]))


def run_timed(command: Command, folder: Path) -> Run:
    """For a program that times itself, and prints that with its answer as JSON."""
    _, mebibytes, printed = measure(command, folder)
    said = json.loads(printed)
    return Run(said["seconds"], mebibytes, said["answer"])


def in_cpu_time(run: Callable[[], Run]) -> Run:
    before = os.times()
    done = run()
    after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    return Run(seconds, done.mebibytes, done.answer)


def turn(run: Callable[[], Run]) -> Run:
    """With WARM_UP set, it finds the memory and the caches as it left them itself."""
    for _ in range(int(os.environ.get("WARM_UP", "0"))):
        run()
    return run()


def compare(runners: dict[str, Callable[[], Run]], turns: int, allowance: float = 0) -> Run:
    """The first runner is studyc, and its median run is given back.

    Answers must agree to six digits, or else to within `allowance`.
    """
    rounds = [[turn(run) for run in runners.values()] for _ in range(turns)]
    ours = rounds[0][0].answer
    for answer in (run.answer for runs in rounds for run in runs):
        pairs = zip(ours, answer, strict=True)
        if not all(math.isclose(*pair, rel_tol=1e-6, abs_tol=allowance) for pair in pairs):
            raise SystemExit(f"the answers differ:\n{ours}\n{answer}")
    typical = [
        Run(
            statistics.median(run.seconds for run in runs), max(run.mebibytes for run in runs), ours
        )
        for runs in zip(*rounds, strict=True)
    ]
    own = typical[0]
    for name, run in zip(runners, typical, strict=True):
        speed, memory = run.seconds / own.seconds, own.mebibytes / run.mebibytes
        remark = f"studyc is {speed:.2f} times as fast, in {memory:.0%} of the memory"
        if run is own:
            remark = f"the answer starts {', '.join(f'{number:.7g}' for number in ours[:4])}"
        print(f"{name:>16} {run.seconds:7.3f} s {run.mebibytes:6.0f} MiB   {remark}", flush=True)
    return own
