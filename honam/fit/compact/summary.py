"""What a version records of its distillation, and the same in words."""

from collections.abc import Mapping
from typing import Any, TypedDict

from honam.errors import quoted


class StepSummary(TypedDict):
    features: list[str]
    loss: float
    """Out of fold, with this interaction and all before it."""
    gain: float
    """How far it lowered that loss, as a share of the loss before."""
    kept: bool


class SizeSummary(TypedDict):
    size: int
    loss: float
    """Out of fold."""


class CompactSummary(TypedDict):
    loss_name: str
    loss: float
    """Of the stored model, out of fold, and under any monotone constraints."""
    dense_loss: float
    main_effects_loss: float
    path: list[StepSummary]
    """Without any monotone constraints."""
    monotone: list[str]
    size: int
    sizes: list[SizeSummary]
    """Each that was tried, up to the full resolution."""


def describe(summary: CompactSummary, metrics: Mapping[str, Any], dense_metrics: Mapping[str, Any]) -> list[str]:
    """Lines for the person who ran the job, given both models' metrics on the held-out rows."""

    def line(label: str, loss: float, remark: str = "") -> str:
        return f"  {loss:<10.5g} {label}{remark}"

    before, after = "", ""
    if summary["monotone"]:
        before, after = ", before the constraints", f", once monotone in {', '.join(map(quoted, summary['monotone']))}"
    lines = [f"Out-of-fold {summary['loss_name']}, as each interaction is added{before}:"]
    lines.append(line("main effects alone", summary["main_effects_loss"]))
    for step in summary["path"]:
        label = "+ " + " × ".join(map(quoted, step["features"]))
        lines.append(line(label, step["loss"], f" buys {step['gain']:.2%}" + ("" if step["kept"] else " (left out)")))
    kept = sum(step["kept"] for step in summary["path"])
    lines.append("And at other sizes, which --max-size sets:")
    for tried in summary["sizes"]:
        if tried["size"] != summary["size"]:
            bought = 1 - tried["loss"] / (summary["loss"] or 1)
            remark = f" would buy {bought:.2%}" if bought > 0 else " would buy nothing"
            if tried["size"] < summary["size"]:
                remark = f" would cost {-bought:.2%}" if bought < 0 else ""
            lines.append(line(f"{tried['size']:,} numbers", tried["loss"], remark))
    lines.append(
        line(f"this model, with {summary['size']:,} numbers and {kept} interaction(s){after}", summary["loss"])
    )
    lines.append(line("the dense model, with every feature and interaction", summary["dense_loss"]))
    name = "rmse" if "rmse" in metrics else "log_loss"
    if metrics[name] is not None and dense_metrics[name] is not None:
        lines.append(f"Held-out {name} is {metrics[name]:.5g}, and the dense model's {dense_metrics[name]:.5g}.")
    return lines
