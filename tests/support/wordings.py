"""Wordings of every kind, for the features of `random_compact`."""

from honam import Wording

GROUPS = {"n0": Wording("Zero", "A"), "n1": Wording("One", "A"), "n2": Wording("Two", "A"), "flag": "Flag"}
VALUE_REASONS = [
    {"level": -9, "code": "NONE", "text": "No file"},
    {"feature": "n0", "level": "missing", "code": "NONE", "text": "Not given"},
    {"features": ["n1", "N2"], "before": 0, "code": "LOW", "text": "Negative"},
    {"feature": "n2", "from": -1, "to": 1, "text": "Middling"},
    {"feature": "colour", "level": "rare", "code": "RARE", "text": "Rare"},
    {"feature": "flag", "level": True, "code": "A", "text": "Flagged"},
]
