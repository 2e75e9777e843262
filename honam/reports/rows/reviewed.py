"""Which rows a report is measured on: a version's held-out rows, or a user's own table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from honam.errors import InputError, NotFoundError, quoted
from honam.model.model import Model
from honam.records.bands import parse_bands
from honam.records.entries import VersionDetail
from honam.reports.holdout import Holdout
from honam.reports.rows.choice import RowChoice
from honam.reports.rows.overlap import (
    are_training_rows,
    held_out_by_both,
    is_diluted_as_in_training,
    is_from_another_table,
    may_hold_training_rows,
)
from honam.reports.rows.user_table import column_of, read_user_table
from honam.schema.conversion import as_frame
from honam.schema.distributions import DISTRIBUTIONS, chosen_distribution
from honam.schema.input_warnings import FLAGS
from honam.schema.inputs import find_name
from honam.schema.values import normalise_text
from honam.storage.store import VersionStore, root_id


@dataclass(frozen=True)
class Reviewed:
    """One version, with each stored part loaded when it is first wanted."""

    store: VersionStore
    version: VersionDetail

    @classmethod
    def of(cls, store: VersionStore, model_id: str) -> "Reviewed":
        return cls(store, store.describe(model_id))

    @cached_property
    def model(self) -> Model:
        return self.with_recorded_loss(self.store.load(self.version.id))

    @cached_property
    def holdout(self) -> Holdout | None:
        data = self.store.holdout_file(self.version.id)
        return None if data is None else Holdout.from_bytes(data)

    @cached_property
    def parts(self) -> list["Reviewed"]:
        """Those that it or its ancestor was combined from, and that are still there."""
        root = self.store.describe(root_id(self.version)) if self.version.lineage else self.version
        found = []
        for part in (root.derivation or {}).get("parts", []):
            with suppress(NotFoundError):
                found.append(self.of(self.store, part))
        return found

    @property
    def decision_notes(self) -> list[str]:
        """For any report on its recorded decisions."""
        note = "The demo simulated decisions and outcomes for this version. They describe no real person."
        return [note] if self.store.has_simulated_decisions(self.version) else []

    def with_recorded_loss(self, model: Model) -> Model:
        """Release 1 kept a model's loss only in its job's settings."""
        loss = self.version.setting("loss")
        if not model.target.link.multiplies or model.target.tweedie_power or str(loss) not in DISTRIBUTIONS:
            return model
        power = chosen_distribution("regression", loss, self.version.setting("tweedie_power") or 1.5).power or None
        return replace(model, target=replace(model.target, tweedie_power=power))


class ChosenRows(NamedTuple):
    holdout: Holdout | None
    notes: list[str]
    warning: str | None = None
    """Why these rows may flatter a version."""

    @property
    def all_notes(self) -> list[str]:
        return [self.warning, *self.notes] if self.warning else self.notes


def choose_rows(reviewed: Sequence[Reviewed], choice: RowChoice) -> ChosenRows:
    """For one version, or for two that are compared."""
    if choice.data is not None:
        return _from_table(reviewed, choice)
    if choice.outcome or choice.weight or choice.duration:
        raise InputError(
            "invalid_option", "An outcome, a duration or a weight names a column of the data, and no data was given."
        )
    chosen = ChosenRows(reviewed[0].holdout, []) if len(reviewed) == 1 else _unseen_by_both(*reviewed)
    return chosen._replace(holdout=chosen.holdout and _regrouped(reviewed[-1].model, chosen.holdout, choice))


def training_data_error(model_id: str) -> InputError:
    message = (
        f"This data holds the rows that {model_id} was fitted on, so its figures would say nothing of new rows. "
        "Measure on rows that were not in training, such as the held-out ones."
    )
    return InputError("training_data", message)


def _regrouped(model: Model, holdout: Holdout, choice: RowChoice) -> Holdout:
    """With other protected columns or bands. Any stored column can be one, a feature included."""
    bands = parse_bands(choice.bands)
    if choice.protected is None and not bands:
        return holdout
    table = _with_derived(model, every_column(holdout))
    columns = list(map(str, table.columns))
    wanted = list(map(str, holdout.protected.columns)) if choice.protected is None else choice.protected
    names = list(dict.fromkeys(find_name(name, columns) for name in [*wanted, *bands]))
    kept_bands = {name: edges for name, edges in holdout.bands.items() if name in names}
    protected = pd.DataFrame({name: column_of(table, name) for name in names}, table.index)
    return replace(holdout, protected=protected, bands=kept_bands | {find_name(n, names): e for n, e in bands.items()})


def _with_derived(model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """So that groups can be compared by a derived feature, such as an age from a date of birth."""
    if not (derived := model.scorer.encoder.derived(table)):
        return table
    return pd.concat([table, pd.DataFrame(derived, table.index).drop(columns=table.columns, errors="ignore")], axis=1)


def every_column(holdout: Holdout) -> pd.DataFrame:
    return holdout.rows.join(holdout.protected.drop(columns=holdout.rows.columns, errors="ignore"))


def _unseen_by_both(before: Reviewed, after: Reviewed) -> ChosenRows:
    """From `after`'s held-out rows if they hold every input of both versions, or else from `before`'s."""
    required = before.model.schema.required | after.model.schema.required
    for owner, other in ((after, before), (before, after)):
        # A protected column that one version left out may be a feature of the other.
        if not owner.holdout or not required <= set((table := every_column(owner.holdout)).columns):
            continue
        rows = replace(owner.holdout, rows=table)
        if root_id(owner.version) == root_id(other.version):
            return ChosenRows(rows, [])
        if _is_new_to(other, owner, rows):
            return ChosenRows(rows, [f"Measured on {owner.version.id}'s held-out rows, which neither was fitted on."])
        shared = held_out_by_both(other.model, other.holdout, rows) if other.holdout else None
        if shared is None:
            warning = (
                f"These are {owner.version.id}'s held-out rows. {other.version.id} may have been fitted on some of "
                "them, which would flatter it. For a fair comparison, give data that neither has seen."
            )
            return ChosenRows(rows, [], warning)
        return ChosenRows(rows.take(shared), [f"Measured on the {len(shared):,} rows that both versions held out."])
    if before.holdout or after.holdout:
        message = "Neither version's held-out rows hold all the other's features. Give data that does."
        raise InputError("incomparable_models", message)
    return ChosenRows(None, [])


def _is_new_to(other: Reviewed, owner: Reviewed, rows: Holdout) -> bool:
    """Whether `other` was fitted on none of the owner's held-out rows, as far as the two jobs' splits can show."""
    retrained, training = owner.version.retrained, other.version.training
    if retrained.get("extends") == root_id(other.version):
        return True
    if not other.holdout or "test_data" in training or other.version.setting("seed") is None:
        return False
    if other.version.setting("order_by"):  # both held out their latest rows, and a retrain's end no earlier
        is_later = retrained.get("from") in (other.version.id, *other.version.lineage)
        return is_later and bool(owner.version.setting("order_by"))
    return is_from_another_table(other.model, other.holdout, rows, training.get("rows", {}).get("train"))


def _from_table(reviewed: Sequence[Reviewed], choice: RowChoice) -> ChosenRows:
    """A column that the caller names must be there. One that training named is used if it is."""
    latest, notes = reviewed[-1], []
    table = _with_derived(latest.model, as_frame(choice.data))
    present = {normalise_text(str(name)) for name in table.columns}

    def if_present(name: str | None, consequence: str) -> str | None:
        if name and normalise_text(name) not in present:
            notes.append(f"The data has no column {quoted(name)}, so {consequence}.")
            return None
        return name

    protected = choice.protected
    if protected is None:
        named = dict.fromkeys(name for each in reviewed for name in each.version.protected)
        protected = [name for name in named if if_present(name, "its groups are not compared")]
    own_bands = parse_bands(choice.bands)
    by_key = {normalise_text(name): name for name in [*own_bands, *protected]}
    bands = {**(latest.holdout.bands if latest.holdout else {}), **own_bands}
    holdout = read_user_table(
        [each.model for each in reviewed],
        table,
        outcome=choice.outcome or if_present(latest.model.target.name, "nothing that needs an outcome is measured"),
        duration=choice.duration,
        protected=list(dict.fromkeys(by_key[normalise_text(name)] for name in [*protected, *own_bands])),
        weight=choice.weight or if_present(latest.version.setting("weight"), "the rows have equal weights"),
        group_by=if_present(latest.version.setting("group_by"), "each row counts as a person"),
        bands={by_key[key]: edges for name, edges in bands.items() if (key := normalise_text(name)) in by_key},
    )
    notes += dict.fromkeys(note for each in reviewed for note in _assumptions(each.model, holdout))
    flattered = [each.version.id for each in reviewed if _may_have_seen(each, holdout)]
    for each in reviewed:
        # Rows that a job held out at random, and that are as few among the others, show those to be from its file.
        is_random_split = each.version.setting("seed") is not None and not each.version.setting("order_by")
        own, has_some = each.holdout, is_random_split and each.version.id in flattered
        is_from_file = own and has_some and is_diluted_as_in_training(each.model, own, holdout)
        if is_from_file or are_training_rows(each.model, own, holdout):
            raise training_data_error(each.version.id)
    warning = (
        f"This data has held-out rows among others, so it may hold rows that {' and '.join(flattered)} learned from. "
        "Those would flatter the figures. Use rows that were not in training."
    )
    parts = [part for each in reviewed for part in each.parts]
    return ChosenRows(holdout, notes, warning if flattered else seen_by_parts(parts, table))


def seen_by_parts(parts: Sequence[Reviewed], table: pd.DataFrame) -> str | None:
    """Refuse the rows that a product's part was fitted on, and give the warning if it may have been."""
    for part in parts:
        try:
            if warning := _from_table([part], RowChoice(table, protected=[])).warning:
                return warning
        except InputError as error:  # any other is about a column that the product does not read
            if error.code == "training_data":
                raise
    return None


def _assumptions(model: Model, holdout: Holdout) -> list[str]:
    """One line for each kind of assumption about each feature, as batch scoring gives."""
    flags = model.scorer.encoder.encode(holdout.rows).flags
    return [
        f"{quoted(name)}: {FLAGS[flag].problem}, so {FLAGS[flag].handling} ({int((own == flag).sum()):,} rows)."
        for name, own in zip(model.features, flags.T, strict=True)
        for flag in np.unique(own[own > 0]).tolist()
    ]


def _may_have_seen(reviewed: Reviewed, rows: Holdout) -> bool:
    training = reviewed.version.training
    if not reviewed.holdout or "test_data" in training:  # a test file says nothing of the training rows
        return False
    counts = training.get("rows")
    file_rows = counts.get("train", 0) + counts.get("test", 0) if isinstance(counts, dict) else None
    return may_hold_training_rows(reviewed.model, reviewed.holdout, rows, file_rows)
