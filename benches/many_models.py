"""Peak memory and CPU time of 200 Cox models against one: many_models.py STUDYC [STUDYC...]"""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

MODELS = 200
COVARIATES = [f"x{at}" for at in range(8)]
MAPPING = f"""[people]
file = "people.csv"
id = "id"
observed = [2010-01-01, {{ days = "exit", since = 2010-01-01 }}]
numbers = {COVARIATES}

[[events]]
file = "events.csv"
person = "id"
date = {{ days = "day", since = 2010-01-01 }}
system = "record"
code = "code"
"""
# For each study: its models, and how many different outcomes and exposures they have.
STUDIES = {
    "1 model": (1, 1, 1),
    "4 outcomes": (4, 4, 1),
    "200 identical": (MODELS, 1, 1),
    "200 outcomes": (MODELS, MODELS, 1),
    "200 exposures": (MODELS, 1, MODELS),
}


def write_data(people: int, folder: Path) -> None:
    """Each person has one of 200 codes about every 100 days."""
    draw = random.Random(1)
    with (folder / "people.csv").open("w") as rows, (folder / "events.csv").open("w") as events:
        print("id", "exit", *COVARIATES, sep=",", file=rows)
        print("id,day,code", file=events)
        for person in range(people):
            last = draw.randint(800, 4000)
            values = (round(draw.gauss(0, 1), 2) for _ in COVARIATES)
            print(person, last, *values, sep=",", file=rows)
            for day in (draw.randint(0, last) for _ in range(last // 100)):
                print(f"{person},{day},c{draw.randrange(MODELS)}x", file=events)
    (folder / "data.toml").write_text(MAPPING)


def study(models: int, outcomes: int, exposures: int) -> str:
    lines = ['study "Many models"', "cohort all { index: 2012-01-01 }"]
    lines += [f"outcome o{at} = record[c{at}x]" for at in range(outcomes)]
    lines += [f"define e{at} = record[c{at}x] before index" for at in range(exposures)]
    lines += [
        f"analysis m{at} = cox {{ cohort: all  outcome: o{at % outcomes}"
        f"  exposure: e{at % exposures}  adjust: {', '.join(COVARIATES)} }}"
        for at in range(models)
    ]
    return "\n".join(lines)


def measure(studyc: Path, threads: int, folder: Path) -> tuple[float, float]:
    """Peak memory in MiB on Linux, and CPU seconds."""
    command: list[str | Path] = [studyc, "run", "models.study", "--threads", str(threads)]
    command += ["--out", tempfile.mkdtemp(dir=folder)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{studyc} failed")
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path, metavar="STUDYC")
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=STUDIES, metavar="STUDY")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        write_data(options.people, Path(work))
        print("| Study | Program | Peak MiB | CPU seconds |\n|---|---|--:|--:|")
        for name in options.only:
            Path(work, "models.study").write_text(study(*STUDIES[name]))
            for program in options.programs:
                mebibytes, seconds = measure(program.resolve(), options.threads, Path(work))
                print(f"| {name} | {program} | {mebibytes:.0f} | {seconds:.2f} |", flush=True)
