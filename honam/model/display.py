"""How a notebook shows a model, its importances and a shape."""

from html import escape

from honam.html_tables import MAX_CHARACTERS, Bar, facts, listing, note, section, table
from honam.model.importances import Importance, Importances
from honam.model.model import Model
from honam.model.shapes import Shape

MAX_TERMS = 60


def model_html(model: Model) -> str:
    target, schema = model.target, model.schema
    about = facts(
        {
            "Predicts": f"{target.name}: {listing(target.classes)}" if target.classes else target.name,
            "Scale of the score": target.scale,
            "Threshold": target.threshold,
            "Favourable": target.favourable,
            "Features": f"{len(model.features):,}",
            "Features with no term": listing(schema.optional) or None,
            "Masked": listing(schema.masked) or None,
            "Offset or exposure": schema.offset.name if schema.offset else None,
        }
    )
    if model.function.is_explainable:
        importances = model.importances()
        main_effects = [term for term in importances.features if term.features[0] not in schema.optional]
        terms = _terms_html(main_effects, importances)
    else:
        terms = note("Its order is too high for its terms to be computed.")
    kind = f"{model.function.title} of order {model.order}"
    return section(f"{model.id}: {kind}" if model.id else kind, about, terms)


def importances_html(importances: Importances) -> str:
    title = f"Importances of {importances.model}" if importances.model else "Importances"
    if importances.explained_class is not None:
        title += f", for the class {importances.explained_class}"
    return section(title, _terms_html(importances.features, importances))


def _terms_html(main_effects: list[Importance], importances: Importances) -> str:
    terms = sorted(main_effects + importances.interactions, key=lambda term: -term.importance)
    largest = max((term.importance for term in terms), default=0) or 1
    rows = [(" × ".join(term.features), term.importance, Bar(term.importance / largest)) for term in terms[:MAX_TERMS]]
    summary = f"{len(main_effects):,} main effect(s) and {len(importances.interactions):,} interaction(s)"
    if importances.ranking == "shortlist":
        summary += ", which are a shortlist of the strongest"
    if len(terms) > MAX_TERMS:
        summary += f". The {MAX_TERMS} largest terms are shown"
    return table(["Term", "Importance", ""], rows) + note(f"{summary}. Importance is the mean absolute contribution.")


def shape_html(shape: Shape) -> str:
    from honam.figures.svg import shape_data_url  # Matplotlib is slow to import, and only shapes need it

    name = " × ".join(axis.feature for axis in shape.axes)
    if shape.scale == "logit":
        name += f", for the class {shape.explained_class}"
    description = escape(f"The effect of {name[:MAX_CHARACTERS]} on the score")
    return section(name, f'<img alt="{description}" style="max-width:100%" src="{shape_data_url(shape)}"/>')
