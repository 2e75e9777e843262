"""The product of two log-link models, such as a frequency and a severity, as one ordinary model."""

from msgspec import structs

from honam.edits.addition import Part, add
from honam.edits.joint_schema import cannot_combine
from honam.errors import quoted
from honam.kinds.compact.function import CompactFunction
from honam.model.model import Model
from honam.model.protected import protected_features
from honam.schema.distributions import Tweedie
from honam.schema.target import Target
from honam.schema.values import normalise_text
from honam.scoring.wordings import DEFAULT_RULES


def combine(first: Model, second: Model, target: str) -> Model:
    """Multiply two models' predictions, as a frequency by a severity.

    Args:
        first, second: Compact models with a log link. Only one can have an exposure or an offset.
        target: The name of what their product predicts.

    Returns:
        An ordinary compact model, each of whose terms is the sum of the two models' own. It has no threshold.

    Raises:
        InputError: One has no log link or is not compact, or they read a column in different ways.
        LimitError: A table would be too large.

    Examples:
        >>> import honam
        >>> from honam_training.simulated import simulated_policies
        >>> book = simulated_policies(4000)
        >>> claimed = book[book["claims"] > 0]
        >>> frequency = honam.HONAMRegressor(order=1, loss="poisson", exposure="years", random_state=0)
        >>> frequency = frequency.fit(book[["driver_age", "years"]], book["claims"])
        >>> severity = honam.HONAMRegressor(order=1, loss="gamma", random_state=0)
        >>> severity = severity.fit(claimed[["car_age"]], claimed["mean_claim"], claimed["claims"])
        >>> honam.combine(frequency.model_, severity.model_, "cost").features
        ('driver_age', 'car_age')
    """
    if second.schema.offset:  # the one with an exposure saw every policy, and not only those with a claim
        first, second = second, first
    function, density, intervals = add(_part(first, second), _part(second, first))
    schema = function.schema
    if first.schema.offset and normalise_text(target) == normalise_text(first.target.name):
        raise cannot_combine(f"{quoted(target)} is what one part predicts alone. Name the column of the total cost.")
    if normalise_text(target) in map(normalise_text, schema.slots):
        raise cannot_combine(f"{quoted(target)} is one of the product's inputs, so it cannot be what that predicts.")
    favourable = first.target.favourable if first.target.favourable == second.target.favourable else None
    unit = second.target.unit or first.target.unit
    rules, others = first.reason_rules or DEFAULT_RULES, (second.reason_rules or DEFAULT_RULES).value_reasons
    worded = {reason.selection for reason in rules.value_reasons}
    value_reasons = rules.value_reasons + tuple(reason for reason in others if reason.selection not in worded)
    return Model(
        function,
        Target(target, "log", favourable=favourable, tweedie_power=Tweedie().power, unit=unit),
        density,
        intervals=intervals,
        wordings={name: each for name, each in {**second.wordings, **first.wordings}.items() if name in schema.slots},
        reason_rules=structs.replace(rules, value_reasons=value_reasons).only_for(schema.slots),
        protected=protected_features(schema, first.protected + second.protected),
        labels=structs.replace(first.labels.filled_from(second.labels), target=None, outcomes={}),
    )


def _part(model: Model, other: Model) -> Part:
    subject, target = model.id or f"The model of {quoted(model.target.name)}", model.target
    if not target.link.multiplies:
        advice = "Train it with the loss poisson, gamma or tweedie."
        raise cannot_combine(f"{subject} has no log link: its score is on the {target.scale} scale. {advice}")
    if not isinstance(model.function, CompactFunction):
        advice = "Train it with the default model and recipe, and without asking for all interactions."
        raise cannot_combine(f"{subject} is not compact, so it has no tables to add. {advice}")
    if normalise_text(other.target.name) == normalise_text(target.name):
        raise cannot_combine(f"Both predict {quoted(target.name)}, so their product would be its square.")
    if normalise_text(other.target.name) in map(normalise_text, model.schema.required):
        cause = f"{subject} reads {quoted(other.target.name)}, which the other predicts, so it is not known in advance"
        raise cannot_combine(f"{cause}. Mask it, or train with it dropped or as the weight.", other.target.name)
    return Part(model.function, model.density, model.intervals)
