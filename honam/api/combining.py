"""Multiplying two versions into one."""

from collections.abc import Iterable

from pydantic import Field

from honam.api.operation import Id, Methods, Name, Operation, OptionalReason, Table, names
from honam.api.reports import OwnBands
from honam.records.bands import Bands
from honam.records.entries import VersionDetail
from honam.schema.conversion import Rows


class CombineRequest(Operation[VersionDetail]):
    """Store two log-link versions' product as the next version of a name. An unprotected name's first goes live."""

    route, scope, is_heavy, creates = "POST /models/{name}/combine", "develop", True, True
    rows_field, is_upload, makes_name = "holdout", True, True

    name: Name
    parts: list[Id] = Field(min_length=2, max_length=2, examples=[["frequency", "severity"]])
    target: str | None = Field(None, min_length=1, max_length=200, description="What it predicts. By default, `name`.")
    holdout: Table | None = Field(None, description="Rows that neither was fitted on, with the key `target`.")
    weight: str | None = Field(None, description="The key of `holdout` that holds the sample weight.")
    protected: list[str] | None = Field(None, max_length=20, description="By default, those of the parts.")
    bands: OwnBands = None
    keep: list[str] = Field([], max_length=20, description="Other keys of `holdout` to store, for reports.")
    reason: OptionalReason = None

    def model_ids(self) -> list[str]:
        return [self.name, *self.parts]


class CombiningMethods(Methods):
    def combine(
        self,
        first: str,
        second: str,
        *,
        name: str,
        target: str | None = None,
        holdout: Rows | None = None,
        keep: Iterable[str] = (),
        weight: str | None = None,
        protected: Iterable[str] | None = None,
        bands: Bands | str | None = None,
        reason: str | None = None,
        actor: str | None = None,
    ) -> VersionDetail:
        """Store the product of two log-link versions, such as a frequency and a severity, as one ordinary version.

        An unprotected name's first version becomes `production`. It does not change when its parts' aliases move.

        Args:
            first, second: The versions: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            name: Of the new version.
            target: What the product predicts, which is the column of outcomes in its reports. By default, `name`.
            holdout: A table of rows that neither was fitted on, which reports are measured on. Up to 20,000 are kept.
            keep: More of its columns to store, for `evaluate`'s `by` and `against_column`.
            weight, protected, bands: Its columns, as for `fairness`.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The new version. Its `derivation` names the `parts`, and its summary has how each was made.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: As for `honam.combine`, or the rows cannot be read, or are a part's training rows.
        """
        columns = {"keep": names(keep), "weight": weight, "protected": names(protected), "bands": bands}
        request = CombineRequest.of(
            name=name, parts=[first, second], target=target, holdout=holdout, reason=reason, **columns
        )
        return self._run(request, actor)
