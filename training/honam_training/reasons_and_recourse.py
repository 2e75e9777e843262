"""What a job says about reasons, labels and recourse. It is checked before the fit, and stored with the model."""

from collections.abc import Sequence

from honam.model.model import Model
from honam.model.protected import protected_features
from honam.schema.inputs import Schema
from honam.schema.target import Target
from honam.scoring.notice_labels import checked_labels
from honam.scoring.recourse.limits import checked_changeable
from honam.scoring.wording_checks import checked_rules, checked_wordings
from honam.scoring.wordings import DEFAULT_RULES
from honam_training.job import Job


def check_settings(job: Job, protected: Sequence[str], target: Target, schema: Schema) -> None:
    """Raises what `with_settings` would, so that a slip in a wording does not cost a whole fit."""
    checked_wordings(schema, {}, job.reasons)
    checked_rules(
        schema,
        DEFAULT_RULES,
        value_reasons=job.value_reasons,
        max_reasons=job.max_reasons,
        min_shortfall=job.min_shortfall,
    )
    checked_labels(schema, target, job.labels)
    checked_changeable(schema, job.changeable, protected)


def with_settings(job: Job, protected: Sequence[str], model: Model) -> Model:
    worded = model.with_labels(job.labels).with_reasons(
        job.reasons, value_reasons=job.value_reasons, max_reasons=job.max_reasons, min_shortfall=job.min_shortfall
    )
    return worded.with_protected(protected_features(model.schema, protected)).with_changeable(job.changeable)
