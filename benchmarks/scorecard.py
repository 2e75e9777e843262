"""Banded FICO scorecards, added up from their workbooks' cells alone, beside optbinning's on the same split.

optbinning is installed in an environment of its own, since its solver holds back the release of protobuf.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.cache import RESULTS
from benchmarks.datasets import Dataset, load_dataset
from benchmarks.markdown import print_table
from benchmarks.workbook_reader import Workbook
from honam import HONAMClassifier, Model
from honam.export import export_model

SPECIAL_CODES = [-7, -8, -9]
BANDS = 8
FITS: dict[str, dict[str, Any]] = {
    "Default": {},
    "12 features, no interactions": {"interactions": 0, "select": 12},
}
TOLERANCE = 1e-6


def scorecard_row(name: str, unbanded: Model, test: Dataset) -> list[object]:
    model = unbanded.edit([{"op": "band", "count": BANDS}])
    book = Workbook(export_model(model, "xlsx").data)
    summary = book.summary
    points = np.array([summary["Base points"] + book.total("Points", row) for row in test.features.to_dict("records")])
    scores = (points - summary["Points at even odds"]) / summary["Points per unit of score"]
    served = model.scores(test.features)[:, 0]
    error = np.abs(scores - served).max() / served.std()
    assert "Curves" not in summary, "a feature is not banded"
    assert error < TOLERANCE, error
    cells = sum(count != 0 for term in book.terms for count in term.tables["Training rows"].values())
    before = roc_auc_score(test.target, unbanded.scores(test.features)[:, 0])
    return [name, f"{before:.4f}", f"{roc_auc_score(test.target, scores):.4f}", len(book.terms), cells, f"{error:.0e}"]


def optbinning_python() -> Path:
    home = RESULTS.resolve() / "optbinning"
    if not any(home.glob("lib/*/site-packages/optbinning")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", "optbinning==1.0.0"], check=True)
    return home / "bin" / "python"


def optbinning_row(train: Dataset, test: Dataset) -> list[object]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        train.features.to_csv(folder / "train.csv", index=False)
        test.features.to_csv(folder / "test.csv", index=False)
        (folder / "job.json").write_text(json.dumps({"labels": train.target.tolist(), "special_codes": SPECIAL_CODES}))
        subprocess.run([optbinning_python(), "-P", Path(__file__).with_name("optbinning_peer.py"), folder], check=True)
        result = json.loads((folder / "result.json").read_text())
    return [
        "optbinning",
        "",
        f"{roc_auc_score(test.target, result['scores']):.4f}",
        result["terms"],
        result["cells"],
        "",
    ]


def main() -> None:
    train, test = load_dataset("fico").split(0)
    rows = []
    for name, options in FITS.items():
        estimator = HONAMClassifier(favourable=1, special_codes=SPECIAL_CODES, random_state=0, device="cpu", **options)
        rows.append(scorecard_row(name, estimator.fit(train.features, train.target).model_, test))
    header = ["", "AUROC before banding", "AUROC", "Tables", "Cells with training rows", "Largest error / spread"]
    print_table(f"FICO scorecards, of {BANDS} bands a feature at most", header, [*rows, optbinning_row(train, test)])


if __name__ == "__main__":
    main()
