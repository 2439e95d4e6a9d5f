"""Reads the data and fits its models: models.py statsmodels|glum linear|poisson adjusted|all"""

import sys

import numpy as np
import polars as pl
import statsmodels.api as sm  # type: ignore
from glum import GeneralizedLinearRegressor  # type: ignore
from numpy.typing import NDArray

from peers import timed

Numbers = NDArray[np.float64]


def with_statsmodels(columns: Numbers, outcome: Numbers, offset: Numbers | None) -> list[float]:
    if offset is None:
        fit = sm.OLS(outcome, sm.add_constant(columns)).fit()
    else:
        fit = sm.Poisson(outcome, sm.add_constant(columns), offset=offset).fit(disp=False)
    return [*fit.params[1:], *fit.bse[1:]]


def with_glum(columns: Numbers, outcome: Numbers, offset: Numbers | None) -> list[float]:
    family = "normal" if offset is None else "poisson"
    model = GeneralizedLinearRegressor(family=family, alpha=0, gradient_tol=1e-8)
    model.fit(columns, outcome, offset=offset)
    dispersion = None if offset is None else 1.0
    errors = model.std_errors(columns, outcome, offset=offset, dispersion=dispersion, robust=False)
    return [*model.coef_, *errors[1:]]


def study(peer: str, method: str, models: str) -> list[float]:
    """`all` adds each variable's crude model, as studyc's report has them."""
    fit = {"statsmodels": with_statsmodels, "glum": with_glum}[peer]
    people = pl.read_csv("people.csv")
    columns = people.select(pl.col("^x.*$").cast(pl.Float64)).to_numpy()
    outcome = people["score" if method == "linear" else "visits"].to_numpy()
    offset = None if method == "linear" else np.log(people["years"].to_numpy())
    if models == "all":
        for at in range(columns.shape[1]):
            fit(columns[:, at : at + 1], outcome, offset)
    return fit(columns, outcome, offset)


if __name__ == "__main__":
    timed(lambda: study(*sys.argv[1:]))
