"""How a notebook shows a model."""

from honam.display.html_tables import facts, listing, note, section
from honam.kinds.interface import ScoreFunction
from honam.model.importances import Importances, terms_html
from honam.schema.target import Target


def model_html(model_id: str | None, function: ScoreFunction, target: Target, importances: Importances | None) -> str:
    schema = function.schema
    about = facts(
        {
            "Predicts": f"{target.name}: {listing(target.classes)}" if target.classes else target.name,
            "Scale of the score": target.scale,
            "Threshold": target.threshold,
            "Favourable": target.favourable,
            "Features": f"{len(schema.names):,}",
            "Features with no term": listing(schema.unused) or None,
            "Masked": listing(schema.masked) or None,
            "Offset or exposure": schema.offset.name if schema.offset else None,
        }
    )
    if importances:
        main_effects = [term for term in importances.features if term.features[0] not in schema.optional]
        terms = terms_html(main_effects, importances)
    else:
        terms = note("Its order is too high for its terms to be computed.")
    kind = f"{function.title} of order {function.order}"
    return section(f"{model_id}: {kind}" if model_id else kind, about, terms)
