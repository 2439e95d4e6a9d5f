"""Runs studyc and a peer in turns, and prints how they compare."""

import json
import math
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


def compare(
    ours: Callable[[], Run],
    peer: Callable[[], Run],
    peer_name: str,
    turns: int = 5,
    allowance: float = 0,
) -> None:
    """Answers agree to six digits, or else to within `allowance`."""
    pairs = [(ours(), peer()) for _ in range(turns)]
    for own, theirs in pairs:
        for one, other in zip(own.answer, theirs.answer, strict=True):
            if not math.isclose(one, other, rel_tol=1e-6, abs_tol=allowance):
                raise SystemExit(f"the answers differ:\n{own.answer}\n{theirs.answer}")
    medians, peaks = [], []
    for name, runs in zip(["studyc", peer_name], zip(*pairs, strict=True), strict=True):
        medians.append(statistics.median(run.seconds for run in runs))
        peaks.append(max(run.mebibytes for run in runs))
        answer = ", ".join(f"{number:.7g}" for number in runs[0].answer[:4])
        print(f"{name:>10}: {medians[-1]:6.2f} s, {peaks[-1]:5.0f} MiB; answer starts {answer}")
    speed, memory = medians[1] / medians[0], peaks[0] / peaks[1]
    print(f"The answers agree. studyc is {speed:.1f} times as fast, in {memory:.0%} of the memory.")
