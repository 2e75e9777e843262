"""What each of a file's columns is for."""

from collections.abc import Iterable
from dataclasses import dataclass

from honam.errors import InputError, quoted
from honam.schema.columns import find_name
from honam_training.job import Job


@dataclass(frozen=True)
class Roles:
    """The job's columns, spelt as the file spells them."""

    target: str
    features: list[str]
    categorical: list[str]
    protected: list[str]
    offset: str | None
    weight: str | None
    split_by: str | None


def assign_roles(job: Job, columns: list[str]) -> Roles:
    def resolve_names(names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(find_name(name, columns) for name in names))

    target, protected = find_name(job.target, columns), resolve_names(job.protected)
    wanted = job.exposure or job.offset, job.weight, job.group_by or job.order_by
    offset, weight, split_by = (name and find_name(name, columns) for name in wanted)
    left_out = {target, offset, weight, split_by, *protected, *resolve_names(job.drop)}
    features = resolve_names(job.features) or [name for name in columns if name not in left_out]
    for name, role in ((target, "target"), (offset, "offset")):
        if name in features:
            raise InputError("invalid_job", f"The {role} {quoted(name)} cannot be a feature too.")
    if not features:
        raise InputError("invalid_job", "No column is left to be a feature.")
    return Roles(
        target=target,
        features=features,
        categorical=resolve_names(job.categorical),
        protected=protected,
        offset=offset,
        weight=weight,
        split_by=split_by,
    )
