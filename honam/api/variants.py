"""Publishing a variant. Each request is one of `honam.changes`, with the version to make it to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import Field

from honam import changes
from honam.api.operation import Id, Methods, Operation, Reason, names
from honam.api.reports import Protected, ReportedClass
from honam.edits.operations import Edits
from honam.kinds.interface import MaskMethod
from honam.records.entries import Variant
from honam.records.rights import Scope
from honam.schema.target import Label
from honam.scoring.recourse.limits import Changeable
from honam.scoring.wordings import ValueReasons, Wordings


class VariantRequest(changes.Change, Operation[Variant]):
    scope, is_heavy, creates = "develop", True, True

    id: Id
    reason: Reason | None = Field(None, description="Required, except for a dry run.")
    dry_run: bool = Field(False, description="Give the report, and publish nothing.")
    protected: Protected = None
    explained_class: ReportedClass = None


class MaskRequest(changes.Mask, VariantRequest):
    """Publish a variant without these features. An alias names it only after a promotion."""

    route = "POST /models/{id}/mask"


class EditRequest(changes.Edit, VariantRequest):
    """Publish a variant of a compact model with these edits. An alias names it only after a promotion."""

    route = "POST /models/{id}/edit"


class RewordRequest(changes.Reword, VariantRequest):
    """Publish a variant that words its reasons differently. An alias names it only after a promotion."""

    route = "POST /models/{id}/reword"


class ThresholdRequest(changes.Threshold, VariantRequest):
    """Publish a variant that decides at another threshold. An alias names it only after a promotion."""

    route = "POST /models/{id}/threshold"

    def further_scopes(self) -> list[Scope]:
        return [] if self.approval_rate is None else ["reports"]


class VariantMethods(Methods):
    def mask(
        self,
        model_id: str,
        features: Iterable[str],
        *,
        interactions: Iterable[Sequence[str]] = (),
        threshold: float | None = None,
        reason: str | None = None,
        method: MaskMethod = "mean",
        actor: str | None = None,
        dry_run: bool = False,
        protected: Iterable[str] | None = None,
        explained_class: Label | None = None,
    ) -> Variant:
        """Publish a variant without some features, with no retraining.

        No alias names the variant until it is promoted. The same mask of the same parent gives the variant that exists
        already.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            features: The names of the features to remove.
            interactions: For a compact model, interactions to drop on their own, each as its features' names.
            threshold: The one that the variant decides at, in place of the parent's, such as an alternative's own.
            reason: Why, for the history. It is required, except for a dry run.
            method: `mean` averages each feature out over its training distribution. `zero` sets its representation to
                zero, as in the HONAM paper.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only measure the change, and publish nothing.
            protected: The columns that the report compares groups by, in place of training's. It is not stored.
            explained_class: For a multiclass model, the class that the report is of, as in `compare`. Nor is this.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A feature is unknown or masked already, none would be left, the threshold does not suit the
                task, or the reason is missing.

        Examples:
            >>> from honam import HONAMClassifier, Registry
            >>> from honam_training.simulated import simulated_credit
            >>> table = simulated_credit(500)
            >>> rows = table[["income", "debt_ratio", "sex"]]
            >>> model = HONAMClassifier(order=1, random_state=0).fit(rows, table["outcome"]).model_
            >>> with Registry("sqlite:///masks.db") as registry:
            ...     version = registry.register("credit", model)
            ...     variant = registry.mask("credit", ["sex"], reason="Fair lending review")
            ...     registry.load(variant.id).features
            ('income', 'debt_ratio')
        """
        change = {"features": names(features), "interactions": list(interactions), "method": method}
        shown = _shown(protected, explained_class)
        request = MaskRequest.of(id=model_id, threshold=threshold, reason=reason, dry_run=dry_run, **change, **shown)
        return self._run(request, actor)

    def edit(
        self,
        model_id: str,
        edits: Edits,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
        protected: Iterable[str] | None = None,
        explained_class: Label | None = None,
    ) -> Variant:
        """Publish a variant of a compact model with curves corrected, features banded or interactions dropped.

        No alias names the variant until it is promoted. The same edits of the same parent give the variant that exists
        already.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            edits: As `Model.edit` describes them, such as `[{"op": "cap", "feature": "age", "above": 80}]`.
            reason: Why, for the history. It is required, except for a dry run.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only measure the change, and publish nothing.
            protected: The columns that the report compares groups by, in place of training's. It is not stored.
            explained_class: For a multiclass model, the class that the report is of, as in `compare`. Nor is this.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows, and each curve that
            changed.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model is not compact, an edit does not fit it, a monotone constraint would break, or the
                reason is missing.
            LimitError: There are too many edits, or they would make a table too large.
        """
        shown = _shown(protected, explained_class)
        return self._run(EditRequest.of(id=model_id, edits=edits, reason=reason, dry_run=dry_run, **shown), actor)

    def reword(
        self,
        model_id: str,
        wordings: Wordings | None = None,
        *,
        value_reasons: ValueReasons | None = None,
        max_reasons: int | None = None,
        min_shortfall: float | None = None,
        changeable: Changeable | None = None,
        labels: Mapping[str, Any] | None = None,
        from_scratch: bool = False,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
        protected: Iterable[str] | None = None,
        explained_class: Label | None = None,
    ) -> Variant:
        """Publish a variant that gives the same scores, and words, groups or limits its reasons differently.

        No alias names the variant until it is promoted. Whatever is not given stays as it is in the parent. The
        notices of the parent's decisions take from it, at once, the wordings and labels that the parent lacks.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            wordings, value_reasons, max_reasons, min_shortfall: As `Model.with_reasons` describes them, except that a
                text alone keeps its feature's code.
            changeable: What `recourse` may change by default, in place of the parent's whole list.
            labels: What a customer's notice calls things, as `Model.with_labels` describes them.
            from_scratch: Start from the defaults, so as to drop the parent's wordings and labels that are not given.
            reason: Why, for the history. It is required, except for a dry run.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only measure the change, and publish nothing.
            protected: The columns that the report compares groups by, in place of training's. It is not stored.
            explained_class: For a multiclass model, the class that the report is of, as in `compare`. Nor is this.

        Returns:
            The variant, with `reason_counts`: how often it and its parent give each reason on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model gives no reasons, a wording does not fit it, nothing would change, or the reason is
                missing.
        """
        request = RewordRequest.of(
            id=model_id,
            wordings=wordings,
            value_reasons=value_reasons,
            max_reasons=max_reasons,
            min_shortfall=min_shortfall,
            changeable=changeable,
            labels=labels,
            from_scratch=from_scratch,
            reason=reason,
            dry_run=dry_run,
            **_shown(protected, explained_class),
        )
        return self._run(request, actor)

    def set_threshold(
        self,
        model_id: str,
        threshold: float,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
        protected: Iterable[str] | None = None,
        explained_class: Label | None = None,
    ) -> Variant:
        """Publish a variant that gives the same scores and decides at another threshold.

        No alias names the variant until it is promoted.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            threshold: The probability of the positive class or, for a regression, a value of the target.
            reason: Why, for the history. It is required, except for a dry run.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only measure the change, and publish nothing.
            protected: The columns that the report compares groups by, in place of training's. It is not stored.
            explained_class: For a multiclass model, the class that the report is of, as in `compare`. Nor is this.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The threshold is unchanged or does not suit the task, or the reason is missing.
        """
        shown = _shown(protected, explained_class)
        request = ThresholdRequest.of(id=model_id, threshold=threshold, reason=reason, dry_run=dry_run, **shown)
        return self._run(request, actor)

    def set_approval_rate(
        self,
        model_id: str,
        approval_rate: float,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
        protected: Iterable[str] | None = None,
        explained_class: Label | None = None,
    ) -> Variant:
        """As `set_threshold`, with the threshold that comes nearest a favourable rate on the held-out rows.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            approval_rate: The share that is to get the favourable decision, such as 0.7.
            reason: Why, for the history. It is required, except for a dry run.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only measure the change, and publish nothing.
            protected: The columns that the report compares groups by, in place of training's. It is not stored.
            explained_class: For a multiclass model, the class that the report is of, as in `compare`. Nor is this.

        Returns:
            The variant. Its report's `after` has the `threshold`, and the `approval_rate` that it gives.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model has no favourable outcome or no held-out rows, or as for `set_threshold`.
        """
        shown = _shown(protected, explained_class)
        request = ThresholdRequest.of(id=model_id, approval_rate=approval_rate, reason=reason, dry_run=dry_run, **shown)
        return self._run(request, actor)


def _shown(protected: Iterable[str] | None, explained_class: Label | None) -> dict[str, Any]:
    """The fields that choose what a report shows, and are no part of the change."""
    return {"protected": names(protected), "explained_class": explained_class}
