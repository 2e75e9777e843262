"""The demo's two training jobs, on data that needs no download."""

from pathlib import Path
from typing import Any

from sklearn.datasets import load_diabetes

from honam.scoring.wordings import Wording
from honam_training.job import Job
from honam_training.simulated import simulated_credit

CREDIT_REASON = "Demo, on simulated data with a planted interaction and a planted bias"
CREDIT_WORDINGS = {
    "age": Wording("Age of the applicant", "AGE"),
    "income": Wording("Income too low for the credit requested", "INC"),
    "debt_ratio": Wording("Debts too high in relation to income", "DTI"),
    "late_payments": Wording("Late payments on earlier credit", "LATE"),
    "years_employed": Wording("Length of employment", "EMP"),
    "housing": Wording("Type of housing", "HOME"),
    "district": Wording("District of residence", "AREA"),
    "has_guarantor": Wording("Whether the loan has a guarantor", "GUAR"),
}
CREDIT_LABELS = {
    "outcomes": {"repaid": "Approved", "default": "Declined"},
    "features": {
        "age": "Age",
        "income": "Yearly income",
        "debt_ratio": "Ratio of debts to income",
        "years_employed": "Years in employment",
        "late_payments": "Late payments",
        "housing": "Housing",
        "district": "District",
        "has_guarantor": "Has a guarantor",
        "sex": "Sex",
    },
    "values": {
        "housing": {"own": "Owned outright", "mortgage": "Mortgaged", "rent": "Rented"},
        "district": {"north": "North", "south": "South", "east": "East", "west": "West"},
        "sex": {"female": "Female", "male": "Male"},
    },
}
CREDIT_CHANGEABLE: dict[str, dict[str, Any]] = {
    "income": {"direction": "increasing", "step": 500, "max_move": 15_000},
    "debt_ratio": {"direction": "decreasing", "step": 0.01, "max_move": 0.3},
    "years_employed": {"direction": "increasing", "max_move": 2},
    "has_guarantor": {"direction": "increasing"},
}


def demo_jobs(folder: Path) -> list[Job]:
    """Write the data into `folder`, and return the jobs that train on it."""
    credit, credit_file = simulated_credit(), folder / "simulated_credit.csv"
    credit.to_csv(credit_file, index=False)
    diabetes_file = folder / "diabetes.csv"
    load_diabetes(as_frame=True, scaled=False).frame.to_csv(diabetes_file, index=False)
    return [
        Job(
            file=credit_file,
            name="credit",
            target="outcome",
            positive="default",
            favourable="repaid",
            features=[name for name in credit.columns if name != "outcome"],
            protected=["sex"],
            reasons=dict(CREDIT_WORDINGS),
            labels=CREDIT_LABELS,
            changeable=CREDIT_CHANGEABLE,
            reason=CREDIT_REASON,
        ),
        Job(
            file=diabetes_file,
            name="diabetes",
            target="target",
            favourable="low",
            reason="Demo, on scikit-learn's copy of the diabetes data of Efron et al. (2004)",
        ),
    ]
