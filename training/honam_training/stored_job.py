"""What made a version, in a form that can be done again: its training job, and each change since."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from honam.changes import CHANGES, Change, Edit
from honam.edits.operations import parse_edits
from honam.edits.wording import describe_edit
from honam.errors import InputError, quoted
from honam.records.actions import describe_action
from honam.records.entries import VersionDetail
from honam.schema.inputs import find_name
from honam.schema.values import normalise_text
from honam_training.job import Job
from honam_training.job_parsing import make_job
from honam_training.names import split_names

# They describe one file's layout, so they say nothing of a file in another format.
LAYOUT = (
    "separator",
    "encoding",
    "skip_rows",
    "sheet",
    "skip_footer",
    "skip_notes",
    "header_rows",
    "no_header",
    "columns",
)
NAMING_FEATURES = (
    *("features", "derive", "categorical", "numeric", "ordered", "special_codes", "accept_leak"),
    *("increasing", "decreasing", "no_interactions", "force", "reasons", "changeable"),
)
CHANGED_SETTINGS = "threshold", "max_reasons", "min_shortfall", "changeable"

Description = Mapping[str, Any]
"""A `VersionDetail`'s fields, which an import keeps of its ancestors too."""


class Step(NamedTuple):
    """One change on the way to a version."""

    version: str
    """The variant that it made."""
    change: Change
    words: str
    reason: str | None

    def under(self, job: Job, flags: Mapping[str, Any]) -> "Step":
        """A flag wins over a change to the same setting, as it does over the stored job."""
        given = {name: getattr(job, name) for name in CHANGED_SETTINGS if name in flags and hasattr(self.change, name)}
        return self._replace(change=self.change.model_copy(update=given))


def ancestry(lineage: Sequence[VersionDetail]) -> list[Description]:
    """From a version and its ancestors, to the same oldest first, with those from before any import."""

    def oldest_first(descriptions: Sequence[Description]) -> Iterator[Description]:
        for each in reversed(descriptions):
            yield from oldest_first(each.get("imported_lineage") or [])
            yield each

    return list(oldest_first([vars(each) for each in lineage]))


def stored_job(version: VersionDetail, trained: Description, file: Path, flags: Mapping[str, Any]) -> Job:
    """On another file. It reads the columns that `trained` did, whatever else the file has, unless `flags` say not."""
    settings = version.training.get("settings")
    if not (isinstance(settings, dict) and settings.get("target") and "schema" in trained):
        message = f"{version.id} was not made by `honam train`, so it has no job to run again."
        raise InputError("no_stored_job", message)
    values = {name: value for name, value in settings.items() if name in Job.model_fields and value is not None}
    if Path(version.training.get("data", {}).get("file", "")).suffix.lower() != file.suffix.lower():
        values = {name: value for name, value in values.items() if name not in LAYOUT}
    values.pop("device", None)
    flags, columns = dict(flags), trained["schema"]["features"]
    read = [column for column in columns if "formula" not in column]
    # A column of codes must not become a number because this file happens to hold only digits.
    categories = [column["name"] for column in read if column["kind"] == "categorical"]
    values["categorical"] = list(dict.fromkeys([*values.get("categorical", []), *categories]))
    unused = set(values.pop("drop", [])) - set(values.get("protected", []))
    values["derive"] = {name: text for name, text in values.get("derive", {}).items() if name not in unused}
    values["features"] = values.get("features") or [column["name"] for column in read]
    if not flags.get("features"):
        names = [column["name"] for column in columns]
        dropped = [find_name(name, names, "feature") for name in split_names(flags.pop("drop", None) or [])]
        values = _without_features(values, dropped)
    return make_job({**flags, "file": file, "name": version.name}, values)


def _without_features(values: dict[str, Any], dropped: Sequence[str]) -> dict[str, Any]:
    """Nothing in the job may name them, since the file need not have them."""
    values, gone = dict(values), set(map(normalise_text, dropped))
    for option in values.keys() & NAMING_FEATURES:
        named = values[option]
        kept = [name for name in named if normalise_text(str(name)) not in gone]
        values[option] = {name: named[name] for name in kept} if isinstance(named, dict) else kept
    if dropped and not values["features"]:
        raise InputError("invalid_job", "--drop leaves no column to be a feature.")
    return values


def steps_of(ancestors: Sequence[Description], skipped: Sequence[str]) -> list[Step]:
    """Less those that are `skipped`, each as its version's id, or as that and the place of one edit: `credit@3:2`."""
    steps, known = [], set()
    for each in ancestors:
        if each.get("origin") not in CHANGES:
            continue
        version, stored = each["id"], each["derivation"]
        change, words = CHANGES[each["origin"]].from_stored(stored), describe_action(each["origin"], stored)
        known.add(version)
        if isinstance(change, Edit):
            edits = {f"{version}:{place}": edit for place, edit in enumerate(change.edits, 1)}
            known.update(edits)
            change = Edit(edits=[edit for name, edit in edits.items() if name not in skipped])
            words = list(map(describe_edit, parse_edits(change.edits))) if change.edits else []
        if words and version not in skipped:
            steps.append(Step(version, change, "; ".join(words), each.get("reason")))
    if unknown := [name for name in skipped if name not in known]:
        changes = ", ".join(sorted(known)) or "none"
        raise InputError(
            "invalid_option", f"--skip names {quoted(unknown[0])}, which is no change. There are {changes}."
        )
    return steps


def require_same_horizon(old: VersionDetail, job: Job, steps: Sequence[Step], flags: Mapping[str, Any]) -> None:
    """Unless nothing depends on it. A threshold and a calibration are risks by the horizon that they were set for."""
    if list(old.target.get("horizons", ()))[:1] == job.horizon[:1]:
        return
    cause = f"The first horizon is not {old.id}'s, and"
    if "threshold" not in flags and old.target["threshold"] != 0.5:
        raise InputError("invalid_job", f"{cause} its threshold was set for that one. Give a new --threshold.")
    for step in steps:
        if isinstance(step.change, Edit) and any(edit["op"] == "calibrate" for edit in step.change.edits):
            raise InputError("invalid_job", f"{cause} {step.version} calibrated its risks. Leave that out with --skip.")
