"""Runs studyc and a peer in turns, and prints how they compare."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
STUDYC = CHECKOUT / "target" / "release" / "studyc"
TURNS = 5


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: float
    answer: list[float]


def work_folder(name: str) -> Path:
    """Builds studyc, and gives a folder for one benchmark's files."""
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=CHECKOUT, check=True)
    folder = CHECKOUT / "target" / "benches" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def measure(command: Sequence[str | Path], folder: Path) -> tuple[float, float, bytes]:
    """The process's seconds, its peak memory in MiB on Linux, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def run_study(study: Path, folder: Path, answer_of: Callable[[Any], list[float]]) -> Run:
    """Times the whole process, report included."""
    seconds, mebibytes, _ = measure([STUDYC, "run", study, "--data", "data.toml"], folder)
    written = folder / "reports" / study.stem / "results.json"
    return Run(seconds, mebibytes, answer_of(json.loads(written.read_text())["results"]))


def run_peer(command: Sequence[str | Path], folder: Path) -> Run:
    """A peer times itself, so that its start-up does not count, and prints JSON."""
    _, mebibytes, printed = measure(command, folder)
    said = json.loads(printed)
    return Run(said["seconds"], mebibytes, said["answer"])


def compare(ours: Callable[[], Run], peer: Callable[[], Run], peer_name: str) -> None:
    turns = [(ours(), peer()) for _ in range(TURNS)]
    for own, theirs in turns:
        pairs = zip(own.answer, theirs.answer, strict=True)
        if any(abs(one - other) > 1e-6 * abs(other) for one, other in pairs):
            raise SystemExit(f"the answers differ:\n{own.answer}\n{theirs.answer}")
    medians = []
    for name, runs in zip(["studyc", peer_name], zip(*turns, strict=True), strict=True):
        medians.append(statistics.median(run.seconds for run in runs))
        peak = max(run.mebibytes for run in runs)
        print(f"{name:>10}: {medians[-1]:6.2f} s, {peak:5.0f} MiB")
    print(f"The answers agree. studyc is {medians[1] / medians[0]:.1f} times as fast.")
