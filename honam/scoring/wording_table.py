"""Which wording each value of each feature gets, and which wordings count as one reason."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import UNSET

from honam.schema.columns import Column
from honam.schema.inputs import Schema
from honam.schema.levels import level_row
from honam.schema.values import UNSEEN
from honam.scoring.wordings import INVALID, ReasonRules, Wording, default_text, missing_text


class ReasonLabel(NamedTuple):
    code: str
    text: str
    group: int
    """Equal for the wordings that are one reason."""


class FeatureLabels(NamedTuple):
    """One feature's wordings. A level comes before a range, and `own` is for any other value."""

    own: ReasonLabel
    missing: ReasonLabel
    levels: dict[int, ReasonLabel]
    """By the table row, within the feature, of a category, a Boolean or a special code."""
    ranges: list[tuple[float, float, ReasonLabel]]
    """The least and the greatest number of each, which hold no special code. The first that fits is used."""

    @property
    def every_label(self) -> list[ReasonLabel]:
        others = [*self.levels.values(), *(label for _, _, label in self.ranges)]
        return list(dict.fromkeys([self.own, self.missing, *others]))

    def of_cell(self, column: Column, cell: object) -> ReasonLabel:
        """The one that scoring chooses for this value."""
        value = column.reader()(cell)
        if math.isnan(value):
            return self.missing
        if value == UNSEEN:
            return self.own
        if not column.is_continuous:
            return self.levels.get(int(value), self.own)
        if value in column.special_codes:
            return self.levels.get(column.levels + column.special_codes.index(value), self.own)
        return next((label for low, high, label in self.ranges if low <= value <= high), self.own)


def wording_table(schema: Schema, wordings: Mapping[str, Wording], rules: ReasonRules | None) -> list[FeatureLabels]:
    """One entry for each feature. With no `rules`, as in release 1, each is a reason by itself and has one wording."""
    own = {name: wordings.get(name) or Wording(default_text(name)) for name in schema.names}
    if rules is None:
        alone = [
            ReasonLabel(wording.code or name, wording.text, index) for index, (name, wording) in enumerate(own.items())
        ]
        return [FeatureLabels(label, label, {}, []) for label in alone]

    # A feature with a text and no code joins the others that have that text, so that a letter does not repeat it.
    code_of_text: dict[str, str] = {}
    for name, wording in sorted(own.items(), key=lambda item: not item[1].code):
        code_of_text.setdefault(wording.text, wording.code or name)
    groups: dict[str, int] = {}
    table = []
    for column in schema.columns:
        wording = own[column.name]
        code = wording.code or code_of_text[wording.text]
        label = ReasonLabel(code, wording.text, groups.setdefault(code, len(groups)))
        table.append(_labels_of(column, label, rules, groups))
    return table


def _labels_of(column: Column, own: ReasonLabel, rules: ReasonRules, groups: dict[str, int]) -> FeatureLabels:
    levels: dict[int, ReasonLabel] = {}
    ranges = []
    for reason in sorted(rules.value_reasons, key=lambda each: each.features is None):  # the particular ones first
        if not reason.covers(column):
            continue
        label = own._replace(text=reason.text)
        if reason.code:
            label = ReasonLabel(reason.code, reason.text, groups.setdefault(reason.code, len(groups)))
        if reason.level is UNSET:
            ranges.append((*reason.ends, label))
        else:
            levels.setdefault(level_row(column, reason.level, code=INVALID), label)
    missing = levels.pop(column.missing_row, own._replace(text=missing_text(column.name)))
    return FeatureLabels(own, missing, levels, ranges)
