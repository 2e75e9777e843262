"""The models that HONAM is compared with, at their defaults."""

from typing import Any

import pandas as pd
import xgboost
from catboost import CatBoostClassifier, CatBoostRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks.datasets import Dataset

CORES = 2


def fit_ebm(train: Dataset, seed: int) -> Any:
    kind = ExplainableBoostingRegressor if train.task == "regression" else ExplainableBoostingClassifier
    return kind(n_jobs=CORES, random_state=seed).fit(train.features, train.target)


def fit_xgboost(train: Dataset, seed: int) -> Any:
    """Depth 6, stopped early on a fifth of the training rows."""
    text = train.features.select_dtypes(exclude="number")
    categories = {name: pd.Index(text[name].dropna().unique()) for name in text}

    def typed(frame: pd.DataFrame) -> pd.DataFrame:
        known = {name: frame[name].where(frame[name].isin(values)) for name, values in categories.items()}
        return frame.assign(**{name: pd.Categorical(known[name], categories[name]) for name in known})

    regression = train.task == "regression"
    x_fit, x_stop, y_fit, y_stop = train_test_split(
        typed(train.features),
        train.target,
        test_size=0.2,
        random_state=seed,
        stratify=None if regression else train.target,
    )
    kind = xgboost.XGBRegressor if regression else xgboost.XGBClassifier
    trees = kind(
        n_estimators=5000,
        learning_rate=0.05,
        max_depth=6,
        early_stopping_rounds=50,
        enable_categorical=True,
        n_jobs=CORES,
        random_state=seed,
    )
    trees.fit(x_fit, y_fit, eval_set=[(x_stop, y_stop)], verbose=False)
    return make_pipeline(FunctionTransformer(typed), trees)


def fit_catboost(train: Dataset, seed: int) -> Any:
    text = list(train.features.select_dtypes(exclude="number"))

    def filled(frame: pd.DataFrame) -> pd.DataFrame:
        # CatBoost refuses a missing category.
        return frame.assign(**{name: frame[name].fillna("(missing)").astype(object) for name in text})

    kind = CatBoostRegressor if train.task == "regression" else CatBoostClassifier
    trees = kind(cat_features=text, thread_count=CORES, random_seed=seed, verbose=False, allow_writing_files=False)
    trees.fit(filled(train.features), train.target)
    return make_pipeline(FunctionTransformer(filled), trees)
