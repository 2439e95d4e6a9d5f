"""Whole studies of one regression against its peers: models.py [NAME...]"""

import os
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from timing import BENCHES, Command, Run, compare, module, prepared, run_study, run_timed
from works import cells

ESTIMATES = cells("model", "adjusted", "coefficient", "se")
IMPUTATIONS = 20
HEADER = """study "Benchmark: a regression"
cohort all { index: 2010-01-01 }
"""
OUTCOME = "outcome ill { event: record[onset]  competing: death }\n"
MODELS = {
    "linear": "linear { cohort: all  outcome: score",
    "logistic": "logistic { cohort: all  outcome: event = 1",
    "poisson": "poisson { cohort: all  outcome: visits  person_years: years",
    "cox": "cox { cohort: all  outcome: ill",
    "fine_gray": "cox { cohort: all  outcome: ill  hazard: subdistribution",
    "imputed": f"linear {{ cohort: all  outcome: score  impute: {IMPUTATIONS}",
}


def data(kind: str, people: int) -> Path:
    return prepared(f"{kind}_{people}", module("data.models", kind, str(people)))


def study(model: str, terms: int, folder: Path) -> Callable[[], Run]:
    path = folder / f"{model}.study"
    adjust = ", ".join(f"x{at}" for at in range(1, terms + 1))
    header = HEADER + (OUTCOME if "ill" in MODELS[model] else "")
    path.write_text(f"{header}analysis model = {MODELS[model]}  adjust: {adjust} }}\n")
    return partial(run_study, path, folder, ESTIMATES)


def in_r(folder: Path, *arguments: str) -> Callable[[], Run]:
    # R's matrices here are so narrow that more threads of BLAS only slow it.
    script = BENCHES / "peers" / "models.R"
    command: Command = ["env", "OPENBLAS_NUM_THREADS=1", "Rscript", script, *arguments]
    return partial(run_timed, command, folder)


def against_peers(model: str) -> None:
    folder = data("dense", 1_000_000)
    for models, turns in [("adjusted", 3), ("all", 1)]:
        print(f"  Peers fit {'the crude models too' if models == 'all' else 'one model'}:")
        runners = {"studyc": study(model, 20, folder)}
        for peer in ["statsmodels", "glum"]:
            runners[peer] = partial(run_timed, module("peers.models", peer, model, models), folder)
        # glum's errors have another small-sample factor, and R's come from its last step but one.
        compare(runners | {"R": in_r(folder, model, models)}, turns, 1e-6)


def linear() -> None:
    """A linear model of a million rows and 20 covariates"""
    against_peers("linear")


def poisson() -> None:
    """A Poisson model of a million rows and 20 covariates, with an offset"""
    against_peers("poisson")


def fine_gray() -> None:
    """Fine and Gray's model against Cox's, of a million rows and 20 covariates"""
    folder = data("dense", 1_000_000)
    plain, competing = (
        compare({name: study(name, 20, folder)}, 3) for name in ["cox", "fine_gray"]
    )
    print(f"{'':16} Fine and Gray's takes {competing.seconds / plain.seconds:.2f} times as long")


def impute(people: int, count: int) -> None:
    """mice makes `count` imputations, and its time is scaled to studyc's number."""
    folder = data("incomplete", people)
    peer = in_r(folder, "mice", str(count))

    def scaled() -> Run:
        run = peer()
        return Run(run.seconds * IMPUTATIONS / count, run.mebibytes, run.answer)

    # Imputations are random, so estimates agree only to a standard error or two.
    compare({"studyc": study("imputed", 10, folder), "mice": scaled}, 1, 4 / people**0.5)


def impute_small() -> None:
    """20 imputations of 3 variables among 10, for 15,000 people, and their linear model"""
    impute(15_000, IMPUTATIONS)


def impute_large() -> None:
    """The same for 200,000 people, with mice timed on 2 imputations"""
    impute(200_000, 2)


def processor_seconds(run: Callable[[], Run]) -> float:
    before = os.times()
    run()
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def sparse() -> None:
    """300 rare flags of 200,000 people, with the 300 crude models, in processor time"""
    folder = data("sparse", 200_000)
    for model in ["logistic", "poisson", "cox"]:
        times = [processor_seconds(study(model, 300, folder)) for _ in range(3)]
        print(f"{model:>16} {statistics.median(times):7.3f} s", flush=True)


ALL = {
    work.__name__: work for work in [linear, poisson, fine_gray, impute_small, impute_large, sparse]
}

if __name__ == "__main__":
    if unknown := sorted(set(sys.argv[1:]) - set(ALL)):
        raise SystemExit(f"there is no benchmark {unknown[0]}, only {', '.join(ALL)}")
    for name in sys.argv[1:] or ALL:
        print(f"{name}: {ALL[name].__doc__}", flush=True)
        ALL[name]()
