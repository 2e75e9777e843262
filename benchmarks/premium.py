"""A combined frequency and severity beside glum's two models, by Tweedie deviance on a book with interactions."""

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressorCV
from sklearn.compose import ColumnTransformer
from sklearn.metrics import mean_tweedie_deviance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, SplineTransformer, StandardScaler

import honam
from benchmarks.markdown import mean_and_spread, print_table
from honam_training.simulated import simulated_policies

NUMBERS, CATEGORIES = ["driver_age", "power", "car_age"], ["area", "broker"]
FEATURES = NUMBERS + CATEGORIES
BOOKS, POLICIES, TEST_POLICIES, POWER = 5, 100_000, 500_000, 1.5


def honam_costs(book: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    claimed = book[book["claims"] > 0]
    frequency = honam.HONAMRegressor(loss="poisson", exposure="years", random_state=0)
    frequency.fit(book[[*FEATURES, "years"]], book["claims"])
    severity = honam.HONAMRegressor(loss="gamma", random_state=0)
    severity.fit(claimed[FEATURES], claimed["mean_claim"], claimed["claims"])
    return np.exp(honam.combine(frequency.model_, severity.model_, "cost").scores(test[[*FEATURES, "years"]])[:, 0])


def glum_costs(book: pd.DataFrame, test: pd.DataFrame, *, with_pairs: bool) -> np.ndarray:
    """Cubic splines and one-hot categories, and perhaps every product of two inputs. Five folds choose the ridge."""
    encoder = OneHotEncoder(drop="first", sparse_output=False)
    plain = ColumnTransformer([("numbers", StandardScaler(), NUMBERS), ("categories", encoder, CATEGORIES)])
    pairs = make_pipeline(plain, PolynomialFeatures(2 if with_pairs else 1, interaction_only=True, include_bias=False))
    splines = SplineTransformer(6, knots="quantile", include_bias=False)
    design = ColumnTransformer([("curves", splines, NUMBERS), ("lines", pairs, FEATURES)]).fit(book)
    claimed, costs = book[book["claims"] > 0], test["years"].to_numpy()
    for family, rows, amounts, weights in (
        ("poisson", book, book["claims"] / book["years"], book["years"]),
        ("gamma", claimed, claimed["mean_claim"], claimed["claims"]),
    ):
        model = GeneralizedLinearRegressorCV(family=family, link="log", l1_ratio=0, alphas=np.geomspace(1e-1, 1e-6, 11))
        costs = costs * model.fit(design.transform(rows), amounts, weights).predict(design.transform(test))
    return costs


def main() -> None:
    deviances: dict[str, list[float]] = {}
    for seed in range(BOOKS):
        book, test = simulated_policies(POLICIES, seed), simulated_policies(TEST_POLICIES, 100 + seed)
        costs = {
            "HONAM, combined": honam_costs(book, test),
            "glum, with splines": glum_costs(book, test, with_pairs=False),
            "glum, with splines and every pair": glum_costs(book, test, with_pairs=True),
            "One rate for all": test["years"] * book["cost"].sum() / book["years"].sum(),
        }
        for name, own in costs.items():
            rates = test["cost"] / test["years"], own / test["years"]
            deviances.setdefault(name, []).append(
                mean_tweedie_deviance(*rates, sample_weight=test["years"], power=POWER)
            )
    own = np.array(deviances.pop("HONAM, combined"))
    rows = [["HONAM, combined", mean_and_spread(own, 2), ""]]
    rows += [[name, mean_and_spread(each, 2), f"{(own < each).sum()} of {BOOKS}"] for name, each in deviances.items()]
    print_table("Tweedie deviance", ["Model", "Deviance", "Books where HONAM's is lower"], rows)


if __name__ == "__main__":
    main()
