"""The whole celecoxib study on Eunomia: `python tests/public/celecoxib.py STUDYC DATA_FOLDER`.

Only who is in which stratum or pair is taken from studyc. The times come from the raw tables, and
the models are fitted here.
"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import polars as pl
from scipy import optimize, stats

STUDYC, DATA = (Path(argument).resolve() for argument in sys.argv[1:3])
EUNOMIA = DATA / "eunomia-gibleed"
STUDY = Path(__file__).resolve().with_suffix(".study")
CELECOXIB, DICLOFENAC, BLEED = "1118084", "1124300", "192671"
TERM = "drug=celecoxib"
# The record's own day is the index date, and the grace period follows it.
DAYS_ON_TREATMENT = 30


def table(name):
    return pl.read_csv(EUNOMIA / name, infer_schema=False).rename(str.lower)


def days(column):
    return pl.col(column).str.to_date().cast(pl.Int64)


STARTS = (
    table("drug_exposure.csv.gz")
    .filter(pl.col("drug_concept_id").is_in([CELECOXIB, DICLOFENAC]))
    .join(table("observation_period.csv"), on="person_id")
    .select(
        "person_id",
        exposed=pl.col("drug_concept_id") == CELECOXIB,
        index=days("drug_exposure_start_date"),
        end=days("observation_period_end_date"),
    )
)
ONSETS = (
    table("condition_occurrence.csv.gz")
    .group_by("person_id", "condition_concept_id")
    .agg(onset=days("condition_start_date").min())
)


def follow_up(sample, concept, longest=100_000):
    """Of those who have not had it by index."""
    onsets = ONSETS.filter(condition_concept_id=concept)
    people = sample.join(STARTS, on="person_id").join(onsets, on="person_id", how="left")
    last_day = pl.min_horizontal("end", pl.col("index") + longest)
    times = people.with_columns(
        time=pl.min_horizontal(last_day, "onset") - pl.col("index"),
        event=(pl.col("onset") <= last_day).fill_null(False),
    )
    return times.filter(pl.col("time") > 0)


def cox(people):
    """The log hazard ratio and its error, within sets and with Efron's ties."""
    risk_sets = []
    for stratum in people.partition_by("set"):
        time, event, exposed = (stratum[name].to_numpy() for name in ("time", "event", "exposed"))
        for day in np.unique(time[event]):
            at_risk = np.bincount(exposed[time >= day], minlength=2)
            tied = np.bincount(exposed[event & (time == day)], minlength=2)
            risk_sets += [at_risk - tied * gone / tied.sum() for gone in range(tied.sum())]
    others, treated = np.array(risk_sets).T
    observed = people.filter("event", "exposed").height

    def shares(coefficient):
        return treated / (treated + others * np.exp(-coefficient))

    estimate = optimize.brentq(lambda coefficient: observed - shares(coefficient).sum(), -5, 5)
    return estimate, np.sum(shares(estimate) * (1 - shares(estimate))) ** -0.5


def empirical_null(estimates, errors):
    def deviance(null):
        return -stats.norm.logpdf(estimates, null[0], np.hypot(null[1], errors)).sum()

    options = {"xatol": 1e-8, "fatol": 1e-12}
    mean, sd = optimize.minimize(deviance, [0, 0.1], method="Nelder-Mead", options=options).x
    return mean, abs(sd)


def studyc(*arguments):
    subprocess.run([STUDYC, *arguments], check=True, capture_output=True)


def results_in(report):
    return json.loads((report / "results.json").read_text())["results"]


def rows(result, name):
    return {row["key"]: row for row in result["tables"][name]}


class Site:
    """Runs the study on the people whose id leaves this remainder."""

    def __init__(self, folder, remainder=0, divisor=1, min_cell=1):
        self.folder = folder
        (folder / "cdm").mkdir(parents=True)
        for file in EUNOMIA.iterdir():
            if file.name != "person.csv":
                (folder / "cdm" / file.name).symlink_to(file)
        is_here = pl.col("person_id").cast(pl.Int64) % divisor == remainder
        table("person.csv").filter(is_here).write_csv(folder / "cdm/person.csv")
        (folder / "data.toml").write_text(f"layout = 'omop'\nfolder = 'cdm'\nmin_cell = {min_cell}")
        self.study = [STUDY, "--data", folder / "data.toml"]
        studyc("run", *self.study, "--out", folder / "reports")
        self.report = folder / "reports/celecoxib"
        self.results = results_in(self.report)

    def sample(self, name):
        file = self.folder / f"{name}.csv"
        studyc("export", *self.study, "--cohort", name, "--to", file)
        entries = pl.read_csv(file, infer_schema=False)
        return entries.select(person_id="id", set=self.folder.name + pl.col("set"))


class Celecoxib(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.whole = Site(cls.folder / "whole")
        cls.strata = cls.whole.sample("strata")

    def assert_fit(self, row, people, tolerance=1e-6):
        np.testing.assert_allclose([row["coefficient"], row["se"]], cox(people), atol=tolerance)

    def test_the_score_finds_the_ulcer_among_thousands_of_terms(self):
        strata = self.whole.results["strata"]
        self.assertEqual(strata["values"]["kept"], 2630)
        self.assertGreater(strata["values"]["terms"], 10_000)
        self.assertIn("4027663", strata["tables"]["strongest"][0]["key"])

    def test_by_intention_to_treat_the_estimate_is_calibrated(self):
        model = self.whole.results["as_started"]
        row = rows(model, "adjusted")[TERM]
        self.assertEqual(model["values"]["events"], 479)
        self.assert_fit(row, follow_up(self.strata, BLEED))
        controls = rows(model, "controls")
        self.assertEqual(len(controls), 30)
        for concept, control in controls.items():
            self.assert_fit(control, follow_up(self.strata, concept))
        fits = np.array([[control["coefficient"], control["se"]] for control in controls.values()])
        mean, sd = empirical_null(*fits.T)
        limits = stats.norm.interval(0.95, row["coefficient"] - mean, np.hypot(row["se"], sd))
        found = [row["calibrated_lower"], row["calibrated_upper"]]
        np.testing.assert_allclose(found, np.exp(limits), rtol=1e-5)

    def test_on_treatment_the_controls_are_too_rare_to_calibrate(self):
        model = self.whole.results["as_treated"]
        row = rows(model, "adjusted")[TERM]
        self.assert_fit(row, follow_up(self.whole.sample("pairs"), BLEED, DAYS_ON_TREATMENT))
        self.assertLess(model["values"]["controls_used"], 5)
        self.assertIsNone(row["calibrated_ratio"])

    def test_three_masked_sites_pool_to_one_model_of_all_their_pairs(self):
        sites = [Site(self.folder / f"site{at}", at, 3, min_cell=5) for at in range(3)]
        studyc("pool", *(site.report for site in sites), "--out", self.folder / "pooled")
        pooled = rows(results_in(self.folder / "pooled")["as_treated"], "pooled")
        pairs = pl.concat(site.sample("pairs") for site in sites)
        people = follow_up(pairs, BLEED, DAYS_ON_TREATMENT)
        # Masking rounds what the sites publish. The estimate's error is over 0.2.
        self.assert_fit(pooled[f"likelihood / {TERM}"], people, tolerance=0.05)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
