"""A study with 100 negative controls against the same with its one outcome: controls.py [PEOPLE]"""

import statistics
import sys
from functools import partial
from pathlib import Path
from typing import Any

from many_models import COVARIATES, write_data
from timing import in_cpu_time, run_study, work_folder

CONTROLS, TURNS = 100, 5
TERMS = ", ".join(COVARIATES)
COMMON = """study "Negative controls"
cohort all { index: 2012-01-01 }
outcome onset = record[c0x]
define treated = x0 + 6 * random > 3.5
"""
LISTED = ", ".join(f"record[c{at}x]" for at in range(1, CONTROLS + 1))
SAMPLE = f"{{ cohort: all  exposure: treated  propensity: {TERMS} }}"
# For each design: any sample, and the settings of its model.
DESIGNS = {
    "matched": (f"analysis drawn = match {SAMPLE}", "cohort: drawn"),
    "stratified": (f"analysis drawn = stratify {SAMPLE}", "cohort: drawn"),
    "weighted": (f"analysis drawn = weight {SAMPLE}", "cohort: drawn"),
    "adjusted": ("", f"cohort: all  adjust: {TERMS}"),
}


def write_study(path: Path, design: str, further: str) -> Path:
    sample, settings = DESIGNS[design]
    model = f"analysis m = cox {{ {settings}  outcome: onset  exposure: treated  {further} }}"
    path.write_text(f"{COMMON}{sample}\n{model}\n")
    return path


def p_value(results: Any) -> list[float]:
    return [results["m"]["tables"]["adjusted"][0]["p"]]


def compare(design: str, folder: Path) -> str:
    """They run in turns, and must give the same estimate."""
    alone = write_study(folder / f"{design}.study", design, "")
    controlled = folder / f"{design}_controls.study"
    write_study(controlled, design, f"negative_controls: {LISTED}")
    rounds = [
        [in_cpu_time(partial(run_study, study, folder, p_value)) for study in (alone, controlled)]
        for _ in range(TURNS)
    ]
    if rounds[0][0].answer != rounds[0][1].answer:
        raise SystemExit(f"the estimates of `{design}` differ")
    one, many = (statistics.median(runs[at].seconds for runs in rounds) for at in (0, 1))
    return f"| {design} | {one:.2f} s | {many:.2f} s | {many / one:.1f} |"


if __name__ == "__main__":
    people = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    work = work_folder(f"controls_{people}")
    if not (work / "data.toml").exists():
        write_data(people, work)
    print("| Design | One outcome | With 100 controls | Ratio |\n|---|--:|--:|--:|")
    for name in sys.argv[2:] or DESIGNS:
        print(compare(name, work), flush=True)
