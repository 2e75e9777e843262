"""The first sheet: which model this is, how to score with the other sheets, and how it came to be as it is."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from honam.display.formats import METRIC_MEANINGS, metric_names
from honam.edits.added_constraints import constraints_of
from honam.export.source import ExportSource
from honam.export.workbook.presentation import Facts, Presentation
from honam.export.workbook.sheets import BODY, KEY, NOTE, TITLE, Sheet
from honam.kinds.compact.bands import band_edges
from honam.schema.precision import number_text

REFUSE = (
    "A row gets no score if it holds a value that the Inputs sheet lists as refused: a missing value, a code or a "
    "category that training never saw, or an amount far outside the training range. The sheet rounds those limits "
    "inwards, so the service accepts a little more."
)
LOOKUP = "On each term's sheet, find the figure at the row's level of each feature. The Terms sheet lists them all."
BANDS = (
    "A band includes its lower edge, unless its type is “Band above”. It runs until the next band. The first and last "
    "bands have no limit."
)
CURVES = (
    "Between two listed values, interpolate the points or the contribution linearly, and a relativity or a hazard "
    "ratio geometrically. In an interaction, do so along each feature in turn. “Just below” and “Just above” give the "
    "two sides of a jump. A number outside the listed range takes the figure at the nearer end."
)
FORMULAS = (
    "Compute these first, from the row's columns. The result is missing after a division by zero or the log of zero or "
    "less, and if an input is missing or a special code, unless coalesce gives the next value. log is natural. A time "
    "between two dates is in completed units, times are in UTC, and Monday is weekday 1."
)
RULES: Facts = [
    ("Special codes", "A number that equals a “Code” takes that level, even if it lies within the feature's range."),
    ("Missing values", "An empty value that is not refused takes the “Missing” level."),
    (
        "Other categories",
        "A category with no level of its own takes that of its “Group”, if one is listed at the foot of the sheet, and "
        "otherwise, unless it is refused, the “Unseen” level.",
    ),
    (
        "Levels never seen",
        "A level that is refused still has a figure, which the service uses only if strict scoring is off. It is the "
        "feature's average effect, a contribution of 0. Where training pooled rare categories, an unseen one may "
        "count as rare instead.",
    ),
    (
        "Spelling",
        "A category is the same in another letter case or Unicode composition, with spaces around it, or as another "
        "spelling of its number or date. Exact text comes first, and text that fits two is refused. The service "
        "reads text such as NA as a missing number, takes a code that was rounded to single precision for that code, "
        "and refuses infinity.",
    ),
    (
        "Training rows",
        "Those within a band or at a level. On a curve, those that lie nearest each listed value. A model keeps no "
        "rows, so where an edit placed an edge between two of a table's values, the counts beside it are estimates. "
        "A count of 1 to 4 is given as “under 5”, unless training counted those rows at the nearest fuller level.",
    ),
    (
        "Rounding",
        "None, but for whole points. Each cell holds the model's figure in full, and shows fewer decimals, so a sum of "
        "the figures as they are shown can differ in its last digits. The cells are values, and changing one changes "
        "nothing else.",
    ),
]


def write_summary(sheet: Sheet, source: ExportSource, presentation: Presentation) -> None:
    sheet.set_widths([26, 92])
    sheet.add_line(f"{presentation.title}: {source.id or source.model.target.name}", TITLE)
    sheet.add_line("The sheets that follow hold the whole model.", NOTE)
    sections: dict[str, Facts] = {
        "Version": _version(source),
        "Model": _model(source),
        "Constants": presentation.constants(),
        "Derived features": _formulas(source),
        "How to score a row": [("Check", REFUSE), ("Look up", LOOKUP), *presentation.steps()],
        "Reading the tables": [*_number_rules(source), *RULES],
        "Constraints and changes": _changes(source),
        "Recorded metrics": _metrics(source),
        "History": [fact for version in source.model.lineage for fact in _history(version)],
    }
    for title, facts in sections.items():
        if facts:
            sheet.add_section(title)
        for label, value in facts:
            sheet.add_row(([label], KEY), ([value], BODY))


def _version(source: ExportSource) -> Facts:
    stamp = source.stamp
    return [("Version", stamp["model"]), ("SHA-256", stamp["model_sha256"]), ("HONAM release", stamp["release"])]


def _model(source: ExportSource) -> Facts:
    target, terms, offset = source.model.target, source.function.terms, source.function.schema.offset
    main_effects = sum(len(term) == 1 for term in terms)
    facts: Facts = [("Target", target.name)]
    if target.classes:
        facts.append(("Classes", ", ".join(target.class_keys)))
    if target.favourable is not None:
        favourable = target.class_keys[target.class_index(target.favourable)] if target.classes else target.favourable
        facts.append(("Favourable outcome", str(favourable)))
    if target.threshold is not None:
        facts.append(("Threshold", target.threshold))
    if target.threshold is not None and not target.classes:
        facts.append(("Decision", "Whether the prediction is at least the threshold."))
    if offset:
        rule = "It must be above 0" if offset.is_exposure else "It cannot be missing"
        facts.append(("Exposure" if offset.is_exposure else "Offset", offset.name))
        facts.append(("Its values", f"{rule}, and is never held within a range."))
    return [
        *facts,
        ("Size, in numbers", source.function.size),
        ("Main effects", main_effects),
        ("Interactions", len(terms) - main_effects),
    ]


def _formulas(source: ExportSource) -> Facts:
    formulas: Facts = [(formula.name, formula.text) for formula in source.function.schema.formulas.values()]
    return [*formulas, ("Working them out", FORMULAS)] if formulas else []


def _number_rules(source: ExportSource) -> Facts:
    """The rules for bands and for curves, if the model has them."""
    function, used = source.function, source.function.used_features
    edges = [band_edges(function, feature) for feature in used if function.schema.columns[feature].is_continuous]
    facts: Facts = []
    if any(own is not None for own in edges):
        facts.append(("Bands", BANDS))
    if None in edges:
        facts.append(("Curves", CURVES))
    return facts


def _changes(source: ExportSource) -> Facts:
    """What the model itself records, which holds even without a registry."""
    function, names = source.function, source.function.schema.names
    constraints = constraints_of(function, source.model.target, list(_edits(source.model.lineage)))
    listed: dict[str, Sequence[str]] = {
        "Score only rises with": [each.feature + each.scope for each in constraints if each.direction == "increasing"],
        "Score only falls with": [each.feature + each.scope for each in constraints if each.direction == "decreasing"],
        "Masked features": function.schema.masked,
        "Edited terms": [" × ".join(names[i] for i in term) for term in function.terms if function.is_edited(term)],
    }
    return [(label, "; ".join(items) or "None") for label, items in listed.items()]


def _edits(lineage: Sequence[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Oldest first."""
    for version in reversed(lineage):
        yield from _edits(version["imported_lineage"])
        yield from (version["derivation"] or {}).get("edits", ())


def _metrics(source: ExportSource) -> Facts:
    metrics = source.version.metrics if source.version else {}
    numbers = {key: f"{value:.6g}" for key, value in metrics.items() if isinstance(value, int | float)}
    standard: Facts = [
        (name, f"{numbers.pop(key)}. {METRIC_MEANINGS[key]}") for key, name in metric_names(metrics).items()
    ]
    return [*standard, *numbers.items()]


def _history(version: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """From one entry of `Model.lineage`, which is a `VersionDetail` as JSON."""
    time = version["created_at"][:16].replace("T", " ")
    reason = f" Reason: {version['reason']}" if version["reason"] else ""
    yield version["id"], f"{version['origin'].capitalize()} by {version['actor']} at {time} UTC.{reason}"
    change = version["derivation"] or {}
    if change.get("features"):
        yield "", f"Masked {', '.join(change['features'])}"
    if "threshold" in change:
        yield "", f"Set the threshold to {number_text(change['threshold'])}"
    yield from (("", description) for description in change.get("descriptions", ()))
    for ancestor in version["imported_lineage"]:
        yield from _history(ancestor)
