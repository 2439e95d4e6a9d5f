"""The adjusted model of logistic.study in scikit-learn, on data in memory and without errors."""

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression  # type: ignore

from peers import timed

people = pl.read_csv("people.csv")
columns = people.select(pl.col("^x.*$").cast(pl.Float64)).to_numpy(order="c")
outcome = people["event"].to_numpy()
model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
timed(lambda: model.fit(columns, outcome).coef_[0])
