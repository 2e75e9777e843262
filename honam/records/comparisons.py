"""What a comparison shows, from what it measured. One that an earlier release stored is completed as it is read."""

from collections.abc import Iterator

import msgspec

from honam.display.formats import METRIC_NAMES
from honam.records.decisions import DecisionRule, rule_of
from honam.records.findings import Fairness
from honam.records.stored_types import ComparisonDict, DifferenceDict, EvaluationDict, MeasureDict
from honam.schema.target import Target, label_key

Figures = dict[tuple[str, str, bool], float]  # by name, title and whether it is a share


def completed(report: ComparisonDict, target: Target) -> ComparisonDict:
    """A copy with every derived field. `target` is that of the model `after`."""
    before, after, rule = report["before"], report["after"], rule_of(target)
    if not (before and after):
        return {**report, "rule": rule.text, "measures": []}
    measures = list(_measures(_figures(before, rule), _figures(after, rule), report.get("differences", {})))
    return {**report, "before": _reread(before), "after": _reread(after), "rule": rule.text, "measures": measures}


def _measures(old: Figures, new: Figures, differences: dict[str, DifferenceDict]) -> Iterator[MeasureDict]:
    intervals = {name: each["interval"] for name, each in differences.items() if any(each["interval"])}
    for key in new | old:
        (name, title, is_share), before, after = key, old.get(key), new.get(key)
        change, interval = None if before is None or after is None else after - before, intervals.get(name)
        yield MeasureDict(
            name=name, title=title, is_share=is_share, before=before, after=after, change=change, interval=interval
        )


def _figures(side: EvaluationDict, rule: DecisionRule) -> Figures:
    figures = {(name, METRIC_NAMES.get(name, name), False): value for name, value in side["metrics"].items()}
    figures["threshold", "Threshold", False] = side["threshold"]
    figures["approval_rate", "Favourable rate", True] = side.get("approval_rate")
    figures["positive_rate", "At or above the threshold", True] = side.get("positive_rate")
    if isinstance(mean := side["mean_prediction"], dict):
        figures |= {(f"mean_prediction.{label}", f"Mean chance of {label}", True): mean[label] for label in mean}
    elif rule.scored_class is None:
        figures["mean_prediction", "Mean prediction", False] = mean
    else:
        figures["mean_prediction", f"Mean chance of {label_key(rule.scored_class)}", True] = mean
    return {key: value for key, value in figures.items() if isinstance(value, int | float)}


def _reread(side: EvaluationDict) -> EvaluationDict:
    """A `Fairness` derives its own fields. It goes by way of JSON, so that a fresh report equals a stored one."""
    fairness = msgspec.convert(side["fairness"], Fairness)
    return {**side, "fairness": msgspec.json.decode(msgspec.json.encode(fairness))}
