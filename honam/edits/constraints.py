"""Refuses edits that would break a monotone constraint that the model was trained under."""

from collections.abc import Mapping

from honam.arrays import Floats
from honam.edits.draft import Draft
from honam.edits.monotone import reversals
from honam.edits.operations import SIGNS, Band, Cap, Group, Monotone, Remove, TermEdit, naming_edit
from honam.errors import HonamError, InputError, quoted

SLACK = 1000  # times the rounding of one step, for a sum over all the knots


class ConstraintWatch:
    """Follows a draft through its edits. A later edit may mend what an earlier one broke.

    The test is that of `honam.edits.monotone`, which can fail where the score is in fact monotone: centring splits
    a term in two, whose worst steps need not fall on the same row. So an edit is blamed only if it is of a kind that
    can break a constraint, and it changed the result of the test.
    """

    def __init__(self, draft: Draft, directions: Mapping[int, int]) -> None:
        self._draft, self._directions = draft, directions
        self._totals = {feature: reversals(draft, feature, sign).sum() for feature, sign in directions.items()}
        self._errors: dict[int, HonamError] = {}

    def check_after(self, number: int, edit: TermEdit) -> None:
        if isinstance(edit, Monotone | Band):
            self._refuse_opposite(number, edit)
        tolerance = SLACK * self._draft.tolerance
        for feature, direction in self._directions.items():
            steps = reversals(self._draft, feature, direction)
            has_changed = abs(steps.sum() - self._totals[feature]) > tolerance
            self._totals[feature] = steps.sum()
            if steps.sum() <= tolerance:
                self._errors.pop(feature, None)
            elif has_changed and self._can_break(edit, feature):
                self._errors.setdefault(feature, naming_edit(self._error(feature, steps), number, edit))

    def raise_if_broken(self) -> None:
        for error in self._errors.values():
            raise error

    def _refuse_opposite(self, number: int, edit: Monotone | Band) -> None:
        """It would pass the test, by making the curve flat, which cannot be what was meant."""
        opposite = -SIGNS.get(edit.direction or "", 0)
        if edit.feature and self._directions.get(self._draft.index(edit.feature)) == opposite:
            message = f"The model was trained to move the other way in {quoted(edit.feature)}."
            raise naming_edit(InputError("monotone_violation", message, feature=edit.feature), number, edit)

    def _can_break(self, edit: TermEdit, feature: int) -> bool:
        """Banding or capping every term only averages or repeats the scores of other rows, which were in order."""
        if isinstance(edit, Band):
            return edit.direction is not None
        if (isinstance(edit, Cap) and not edit.keep_interactions) or (isinstance(edit, Group) and edit.count):
            return False
        return isinstance(edit, Monotone | Remove) or self._draft.index(str(edit.feature)) == feature

    def _error(self, feature: int, steps: Floats) -> InputError:
        column = self._draft.columns[feature]
        way, wrong_move = ("increasing", "fall") if self._directions[feature] > 0 else ("decreasing", "rise")
        message = (
            f"The model was trained to be {way} in {quoted(column.name)}, and after this edit the score could "
            f"{wrong_move} by {steps.max():.3g}"
        )
        if column.knots:
            message += f" near {column.knots[steps.argmax() + 1]:.6g}. Change it, or follow it with a monotone edit"
        return InputError("monotone_violation", f"{message}.", feature=column.name)
