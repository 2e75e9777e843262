"""`Client`: one method for each route, under the name that a `Registry` or a `Model` gives it."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from datetime import datetime
from functools import partial
from os import PathLike
from typing import Any, Unpack

import msgspec

from honam.client.connection import url_path
from honam.client.reports import ClientReports
from honam.edits.operations import Edits, parse_edits
from honam.export import Export, ExportFormat, choose_format
from honam.export.keywords import ExportKeywords, options_from
from honam.io.audit_export import PAGE, write_new_records, write_records
from honam.kinds.interface import Decomposition, MaskMethod
from honam.model.importances import Importances
from honam.model.shapes import Shape
from honam.promotion_log import log_warnings
from honam.records.entries import (
    AuditDetail,
    AuditFeed,
    AuditFilter,
    AuditRecord,
    Event,
    OutcomeCounts,
    Page,
    Promotion,
    Variant,
    Version,
    VersionDetail,
    every_item,
)
from honam.records.findings import Replay, ReplaySummary
from honam.records.ids import PRODUCTION, ModelId
from honam.schema.conversion import Rows
from honam.schema.json_rows import json_ids, json_rows
from honam.schema.target import Label
from honam.scoring.json_types import PredictionsDict
from honam.scoring.options import TopInteractions
from honam.scoring.predictions import Predictions
from honam.scoring.recourse.limits import Changeable, parse_changeable
from honam.scoring.recourse.results import Recourse
from honam.scoring.results import Reference, RowId
from honam.scoring.wording_checks import parse_reason_limits, parse_value_reasons
from honam.scoring.wordings import ValueReasons, Wordings


class Client(ClientReports):
    """A client for the HTTP service. It returns the same types, and raises the same errors, as the library.

    Any method raises `AuthenticationError` if the key is missing, unknown or revoked, `ForbiddenError` if the key lacks
    the scope, and `UnavailableError` if the server or its database cannot be reached. Nothing is retried, since a
    second `explain` would be a second audit record. Changes go in the history under the key's name.

    A client can be used on both sides of a fork. It can be pickled, and the pickle holds its key.

    Args:
        url: The server's address.
        api_key: A key from `honam keys create`. The default is `HONAM_API_KEY`. A server with no keys needs none.
        timeout: How many seconds to wait for the server.

    Examples:
        With `honam demo` running:

        >>> from honam import Client
        >>> with Client() as client:  # doctest: +SKIP
        ...     variant = client.mask("credit", ["sex"], reason="Fair lending review")
        ...     client.promote(variant.id, alias="staging", reason="For testing").alias
        'staging'
    """

    def predict(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        contributions: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = False,
        explained_class: Label | None = None,
        uncertainty: bool = False,
    ) -> Predictions:
        """Score rows, with each feature's and each interaction's contribution.

        Args:
            model: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            rows: A table, or a list of dicts from feature name to value. None and NaN are missing values.
            ids: Your own id for each row, which comes back in its result and is kept in any audit record.
            contributions: Whether to break each score down into terms. False is faster.
            top_interactions: How many of the largest interactions to list, or `all`. The rest are summed in
                `remainder`.
            decomposition: `centred` gives each term a mean of zero over its features' training distributions. `raw`
                gives the terms as they were fitted.
            strict: Refuse unseen categories and unexpected missing values, instead of warning of them.
            explained_class: For a multiclass model, the class whose score is explained. The default is the predicted
                one.
            uncertainty: Add `spread`, the score's standard deviation over the ensemble.

        Returns:
            One result for each row, in order, with any warnings about the inputs.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A row or an option is not valid. The error's `row` and `feature` say where.
            LimitError: The request is larger than the server allows.

        Examples:
            >>> from honam import Client
            >>> row = {"age": 41, "income": 52000, "debt_ratio": 0.45, "years_employed": 6, "late_payments": 1}
            >>> row |= {"housing": "rent", "district": "north", "has_guarantor": False, "sex": "female"}
            >>> with Client() as client:  # doctest: +SKIP
            ...     result = client.predict("credit", [row]).results[0]
            ...     sorted(result.probabilities)
            ['default', 'repaid']
        """
        options = {
            "top_interactions": top_interactions,
            "decomposition": decomposition,
            "strict": strict,
            "uncertainty": uncertainty,
        }
        return self._score(
            "/predict", model, rows, ids=ids, explained_class=explained_class, contributions=contributions, **options
        )

    def explain(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        record: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = False,
        explained_class: Label | None = None,
        uncertainty: bool = False,
        reference: Reference = "all",
    ) -> Predictions:
        """Score rows as `predict` does, add Shapley values and reasons, and record each decision.

        Args:
            model: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            rows: A table, or a list of dicts from feature name to value. None and NaN are missing values.
            ids: Your own id for each row, which comes back in its result and is kept in any audit record.
            record: Whether each row goes in the audit log.
            top_interactions: How many of the largest interactions to list, or `all`. The rest are summed in
                `remainder`.
            decomposition: `centred` gives each term a mean of zero over its features' training distributions. `raw`
                gives the terms as they were fitted.
            strict: Refuse unseen categories and unexpected missing values, instead of warning of them.
            explained_class: For a multiclass model, the class whose score is explained. The default is the predicted
                one.
            uncertainty: Add `spread`, the score's standard deviation over the ensemble.
            reference: Whom reasons compare a row with: `all` the reference rows, or those near the `cutoff`.

        Returns:
            One result for each row, with `attributions`, with `reasons` if the model has a favourable outcome, and with
            an `audit_id` if it was recorded.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A row or an option is not valid. The error's `row` and `feature` say where.
            LimitError: The request is larger than the server allows.

        Examples:
            >>> from honam import Client
            >>> row = {"age": 41, "income": 52000, "debt_ratio": 0.45, "years_employed": 6, "late_payments": 1}
            >>> row |= {"housing": "rent", "district": "north", "has_guarantor": False, "sex": "female"}
            >>> with Client() as client:  # doctest: +SKIP
            ...     result = client.explain("credit", [row], ids=["application-17"]).results[0]
            ...     client.audit_record(result.audit_id).id
            'application-17'
        """
        options = {
            "top_interactions": top_interactions,
            "decomposition": decomposition,
            "strict": strict,
            "uncertainty": uncertainty,
        }
        return self._score(
            "/explain",
            model,
            rows,
            ids=ids,
            explained_class=explained_class,
            record=record,
            reference=reference,
            **options,
        )

    def recourse(
        self,
        model: str,
        rows: Rows,
        changeable: Changeable | None = None,
        *,
        ids: Sequence[RowId] | None = None,
        max_changes: int | None = None,
        strict: bool = False,
    ) -> Recourse:
        """For each unfavourable decision, up to three plans that would make it favourable. Nothing is recorded.

        Args:
            model: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            rows, changeable, ids, max_changes, strict: As `Model.recourse` describes them.

        Returns:
            A result for each row, with its `plans`, cheapest first, or else the `nearest` that it can come.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError, LimitError: As for `Model.recourse`, or there are more rows than the server allows.
        """
        body = {
            "model": model,
            "rows": json_rows(rows)[0],
            # Checked here too, since JSON would turn NaN into null, which is no limit.
            "changeable": None if changeable is None else parse_changeable(changeable),
            "ids": None if ids is None else json_ids(ids),
            "max_changes": max_changes,
            "strict": strict,
        }
        return self._call(Recourse, "POST", "/recourse", body)

    def models(self, name: str | None = None, *, limit: int = 100, cursor: str | None = None) -> Page[Version]:
        """List versions, ordered by name and number.

        Args:
            name: Only this model's versions. The default is every model's.
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.

        Returns:
            One page of versions. `honam.records.entries.every_item` follows all the pages.

        Raises:
            InputError: The limit or the cursor is not valid.
        """
        return self._call(Page[Version], "GET", "/models", name=name, limit=limit, cursor=cursor)

    def describe(self, model_id: str) -> VersionDetail:
        """Describe a version, without loading its model.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            Its aliases, schema, target, metrics, lineage and training details.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """
        return self._call(VersionDetail, "GET", url_path("models", model_id))

    def importances(self, model_id: str, *, explained_class: Label | None = None) -> Importances:
        """Get each term's mean absolute contribution, over the features' training distributions.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            explained_class: For a multiclass model, only this class's score. The default covers every class.

        Returns:
            The features and the interactions, each with the largest first.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model has no such class.
        """
        return self._call(Importances, "GET", url_path("models", model_id, "importances"), **{"class": explained_class})

    def shape(self, model_id: str, *features: str, explained_class: Label | None = None) -> Shape:
        """Get the shape function of one feature, or of an interaction.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            *features: The names of one to four features. If they do not form a term, its contributions are zeros.
            explained_class: For a multiclass model, the class whose score is shown. The default is the last.

        Returns:
            The term's contribution at each of its features' values, with the training density.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A feature or the class is unknown, or there are not one to four different features.
        """
        query: dict[str, Any] = {"features": features, "class": explained_class}
        return self._call(Shape, "GET", url_path("models", model_id, "shape"), **query)

    def history(self, name: str | None = None, *, limit: int = 100, cursor: str | None = None) -> Page[Event]:
        """List the changes to the registry, newest first.

        Args:
            name: Only this model's events. The default is all events, those of keys and prunes included.
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.

        Returns:
            One page of events.

        Raises:
            NotFoundError: There is no model of that name.
            InputError: The limit or the cursor is not valid.
        """
        path = "/history" if name is None else url_path("models", name, "history")
        return self._call(Page[Event], "GET", path, limit=limit, cursor=cursor)

    def promotion(self, name: str, alias: str = PRODUCTION, *, at: datetime | None = None) -> Event:
        """Find which version an alias named at a time, who promoted it and why.

        Args:
            name: The model's name.
            alias: The alias.
            at: The time, in UTC unless it has a zone. The default is now.

        Returns:
            The promotion or rollback that was in force.

        Raises:
            NotFoundError: There is no such model, or the alias named no version then.
        """
        return self._call(Event, "GET", url_path("models", name, "aliases", alias), at=at)

    def export(
        self,
        model_id: str,
        path: str | PathLike[str],
        *,
        format: ExportFormat | None = None,
        **options: Unpack[ExportKeywords],
    ) -> None:
        """Write a version, without any data rows, as a model file, as SQL, as ONNX or as a workbook.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            path: The file to write, such as `credit.honam` or `credit.sql`. It appears whole or not at all.
            format: As for `exported`. By default the suffix decides, and an unknown one gives `honam`.
            **options: As for `exported`.

        Raises:
            NotFoundError, InputError, ModelFileError, UnavailableError: As for `exported`.
            OSError: The file cannot be written.
        """
        self.exported(model_id, format=choose_format(format, path), **options).save(path)

    def exported(self, model_id: str, *, format: ExportFormat = "honam", **options: Unpack[ExportKeywords]) -> Export:
        """The contents of the file that `export` writes.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            format: `honam`, which holds the lineage and which `honam.load` opens, or for a compact model `sql`, `onnx`
                or `xlsx`.
            **options: For SQL: `dialect`, `table`, the columns to `keep`, `explain` and `reference`. For a workbook:
                `points`, such as `"600:50:20"`. `honam.export.ExportOptions` describes each.

        Returns:
            The file's bytes, and its media type.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: An option does not fit the format or the model, or the model is not compact.
            ModelFileError: The stored file is damaged, or from a newer release.
            UnavailableError: The format's extra is not installed.
        """
        given = options_from(options)
        points = given.points and ":".join(map(str, astuple(given.points)))
        query = {**vars(given), "points": points, "format": choose_format(format)}
        return Export(format, self._send("GET", url_path("models", model_id, "export"), **query))

    def mask(
        self,
        model_id: str,
        features: Iterable[str],
        *,
        interactions: Iterable[Sequence[str]] = (),
        reason: str | None = None,
        method: MaskMethod = "mean",
        dry_run: bool = False,
    ) -> Variant:
        """Publish a variant without some features, with no retraining.

        No alias names the variant until it is promoted. The same mask of the same parent gives the variant that exists
        already.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            features: The names of the features to remove.
            interactions: For a compact model, interactions to drop on their own, each as its features' names.
            reason: Why, for the history. It is required, except for a dry run.
            method: `mean` averages each feature out over its training distribution. `zero` sets its representation to
                zero, as in the HONAM paper.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A feature is unknown or masked already, none would be left, or the reason is missing.
        """
        names = [features] if isinstance(features, str) else list(features)
        body = {
            "features": names,
            "interactions": list(interactions),
            "reason": reason,
            "method": method,
            "dry_run": dry_run,
        }
        return self._call(Variant, "POST", url_path("models", model_id, "mask"), body)

    def edit(self, model_id: str, edits: Edits, *, reason: str | None = None, dry_run: bool = False) -> Variant:
        """Publish a variant of a compact model with curves corrected, features banded or interactions dropped.

        No alias names the variant until it is promoted. The same edits of the same parent give the variant that exists
        already.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            edits: As `Model.edit` describes them, such as `[{"op": "cap", "feature": "age", "above": 80}]`.
            reason: Why, for the history. It is required, except for a dry run.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows, and each curve that
            changed.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model is not compact, an edit does not fit it, a monotone constraint would break, or the
                reason is missing.
            LimitError: There are too many edits, or they would make a table too large.
        """
        # Checked here too, since JSON would turn NaN into null, which leaves a range open.
        body = {"edits": parse_edits(edits), "reason": reason, "dry_run": dry_run}
        return self._call(Variant, "POST", url_path("models", model_id, "edit"), body)

    def reword(
        self,
        model_id: str,
        wordings: Wordings | None = None,
        *,
        value_reasons: ValueReasons | None = None,
        max_reasons: int | None = None,
        min_shortfall: float | None = None,
        changeable: Changeable | None = None,
        from_scratch: bool = False,
        reason: str | None = None,
        dry_run: bool = False,
    ) -> Variant:
        """Publish a variant that gives the same scores, and words, groups or limits its reasons differently.

        No alias names the variant until it is promoted. Whatever is not given stays as it is in the parent.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            wordings, value_reasons, max_reasons, min_shortfall: As `Model.with_reasons` describes them, except that a
                text alone keeps its feature's code.
            changeable: What `recourse` may change by default, in place of the parent's whole list.
            from_scratch: Start from the default reasons, so as to drop the parent's wordings that are not given.
            reason: Why, for the history. It is required, except for a dry run.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with `reason_counts`: how often it and its parent give each reason on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model gives no reasons, a wording does not fit it, nothing would change, or the reason is
                missing.
        """
        # Checked here too, since JSON would turn NaN into null, which leaves a range open or a limit as it was.
        body = {
            "wordings": wordings,
            "value_reasons": None if value_reasons is None else parse_value_reasons(value_reasons),
            **parse_reason_limits(max_reasons=max_reasons, min_shortfall=min_shortfall),
            "changeable": None if changeable is None else parse_changeable(changeable),
            "from_scratch": from_scratch,
            "reason": reason,
            "dry_run": dry_run,
        }
        return self._call(Variant, "POST", url_path("models", model_id, "reword"), body)

    def set_threshold(
        self, model_id: str, threshold: float, *, reason: str | None = None, dry_run: bool = False
    ) -> Variant:
        """Publish a variant that gives the same scores and decides at another threshold.

        No alias names the variant until it is promoted.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            threshold: The probability of the positive class or, for a regression, a value of the target.
            reason: Why, for the history. It is required, except for a dry run.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The threshold is unchanged or does not suit the task, or the reason is missing.
        """
        body = {"threshold": threshold, "reason": reason, "dry_run": dry_run}
        return self._call(Variant, "POST", url_path("models", model_id, "threshold"), body)

    def set_approval_rate(
        self, model_id: str, approval_rate: float, *, reason: str | None = None, dry_run: bool = False
    ) -> Variant:
        """As `set_threshold`, with the threshold that comes nearest an approval rate on the held-out rows.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            approval_rate: The share that is to get the favourable decision, such as 0.7.
            reason: Why, for the history. It is required, except for a dry run.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant. Its report's `after` has the `threshold`, and the `approval_rate` that it gives.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model has no favourable outcome or no held-out rows, or as for `set_threshold`.
        """
        body = {"approval_rate": approval_rate, "reason": reason, "dry_run": dry_run}
        return self._call(Variant, "POST", url_path("models", model_id, "threshold"), body)

    def add_outcomes(self, name: str, outcomes: Rows) -> OutcomeCounts:
        """Store what happened after recorded decisions, for `performance` to measure them by.

        Sending an outcome twice changes nothing. A different one is a correction, and what it replaces is kept. By the
        caller's id, an outcome goes to the latest decision of each version that decided the id, and stays with those.

        Args:
            name: The model's name, with no version.
            outcomes: A table or a list of dicts, with `outcome`, and either the caller's `id` or an `audit_id`.

        Returns:
            How many were added, unchanged and corrected, and how many have no decision and so were not stored.

        Raises:
            NotFoundError: There is no model of that name.
            InputError: An id is missing, an outcome does not fit, or one decision is given two. None is then stored.
            LimitError: There are more than the server allows in one request, which is 100,000 by default.
        """
        return self._call(OutcomeCounts, "POST", "/outcomes", {"model": name, "outcomes": json_rows(outcomes)[0]})

    def delete(self, model_id: str, *, reason: str) -> None:
        """Delete a version. Its history stays, and its number is never used again.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            reason: Why, for the history.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ConflictError: An alias, a variant or an audit record refers to it.
            InputError: The reason is empty.
        """
        self._call(type(None), "DELETE", url_path("models", model_id), reason=reason)

    def promote(self, model_id: str, *, reason: str, alias: str = PRODUCTION, replaces: int | None = None) -> Promotion:
        """Point an alias at a version. To roll back, promote the earlier version.

        The version is first loaded and made to explain a row, so one that cannot be served is never promoted. Servers
        follow within a second.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            reason: Why, for the history.
            alias: The alias to create or move.
            replaces: Refuse unless the alias still names this number, as `preview_promotion` found. 0 means that it
                must not exist yet.

        Returns:
            The version that the alias names now, the one that it named before, their `differences`, and `warnings` of
            what was undone, such as masked features that come back. Those are logged too, as `honam.promotion`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ModelFileError: The stored file is damaged, or from a newer release.
            InputError: The alias is not a valid name, or the reason is empty.
            ConflictError: The alias differs from an existing one only by letter case, or does not name `replaces`.
        """
        name, selector = ModelId.parse(model_id)
        number = selector if isinstance(selector, int) else self.describe(model_id).version
        body = {"version": number, "reason": reason} | ({} if replaces is None else {"replaces": replaces})
        return log_warnings(self._call(Promotion, "PUT", url_path("models", name, "aliases", alias), body))

    def remove_alias(self, name: str, alias: str, *, reason: str) -> None:
        """Remove an alias. Its history stays.

        Args:
            name: The model's name.
            alias: The alias.
            reason: Why, for the history.

        Raises:
            NotFoundError: There is no such model or alias.
            ConflictError: The alias is `production`, which can be moved but not removed.
            InputError: The reason is empty.
        """
        self._call(type(None), "DELETE", url_path("models", name, "aliases", alias), reason=reason)

    def audit_record(self, audit_id: str) -> AuditDetail:
        """Look up one recorded decision.

        Args:
            audit_id: The `audit_id` of a recorded result.

        Returns:
            The record, with the history of who had trained and promoted its version by then.

        Raises:
            NotFoundError: There is no such record.
        """
        return self._call(AuditDetail, "GET", url_path("audit", audit_id))

    def notice(self, audit_id: str) -> str:
        """One recorded decision as a page to print, with its reasons, its inputs, its version and who approved that.

        Args:
            audit_id: The `audit_id` of a recorded result.

        Returns:
            HTML that has no script and fetches nothing.

        Raises:
            NotFoundError: There is no such record.
        """
        return self._send("GET", url_path("audit", audit_id, "notice")).decode()

    def search_audit(
        self,
        *,
        limit: int = 100,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> Page[AuditRecord]:
        """Search the recorded decisions, newest first.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.
            max_bytes: End the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            One page of records.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit or the cursor is not valid.
        """
        query = {"limit": limit, "cursor": cursor, "max_bytes": max_bytes, **filters}
        return self._call(Page[AuditRecord], "GET", "/audit", **query)

    def audit_feed(
        self,
        *,
        limit: int = 100,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> AuditFeed:
        """Read the decisions that were committed after a cursor, oldest first. None is missed, and none comes twice.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `cursor` of the page before, however old, or None for the start of the log.
            max_bytes: End the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, or a name for all its versions)
                and `since`.

        Returns:
            One page of records, which may be empty, and the cursor to go on from.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit is not valid, `until` or an alias is given, or the cursor is from another registry or
                other filters.
        """
        return self._call(AuditFeed, "GET", "/audit/feed", limit=limit, cursor=cursor, max_bytes=max_bytes, **filters)

    def export_audit(
        self,
        path: str | PathLike[str],
        *,
        cursor_file: str | PathLike[str] | None = None,
        **filters: Unpack[AuditFilter],
    ) -> int:
        """Write the matching audit records to a file, newest first. The file appears whole or not at all.

        Args:
            path: A `.jsonl`, `.csv`, `.csv.gz` or `.parquet` file. In a table, nested fields are JSON text.
            cursor_file: Write only what is new since the last export with this file, as `audit_feed` gives it, and keep
                the new cursor there. If there is no such file yet, start from the first record.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            How many records were written.

        Raises:
            InputError: The file's suffix is none of those. With `cursor_file`: `path` exists, or `audit_feed` refuses.
            NotFoundError: The `model` filter names no version.
            OSError: The file cannot be written.
        """
        if cursor_file is not None:
            return write_new_records(partial(self.audit_feed, **filters), path, cursor_file)
        if "@" in (filters.get("model") or ""):
            newest = self.search_audit(limit=1, **filters).items
            if newest:
                filters["model"] = newest[0].model  # pin the version, in case the alias moves meanwhile
        return write_records(every_item(self.search_audit, **PAGE, **filters), path)

    def replay(self, audit_id: str, *, against: str | None = None) -> Replay:
        """Recompute one recorded decision, and compare it with the record.

        Args:
            audit_id: The `audit_id` of a recorded result.
            against: Another version to recompute with. The default is the version that made the decision.

        Returns:
            The new result and its differences. If it could not be recomputed, `error` says why.

        Raises:
            NotFoundError: There is no such record, or `against` names no version.
        """
        return self._call(Replay, "POST", url_path("audit", audit_id, "replay"), {"against": against})

    def replay_all(
        self,
        *,
        against: str | None = None,
        by: Sequence[str] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> ReplaySummary:
        """Recompute every matching decision, to verify the log or to see what another version would change.

        Args:
            against: Another version to recompute with. The records are then by default those of its name.
            by: The inputs to count flips by. With `against`, the default is its protected columns.
            limit: Replay only one page of this many records, up to 1,000. The default is all of them.
            cursor: The `next` of the summary before, when replaying a page at a time.
            max_bytes: With `limit`, end the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            How many matched, failed and flipped, in all and by group, with up to 1,000 of the exceptions.

        Raises:
            NotFoundError: `against` or the `model` filter names no version.
            InputError: The limit or the cursor is not valid.
        """
        by = [by] if isinstance(by, str) else by
        # Pages of a bounded size also keep each call well within the timeout.
        page = {"limit": limit, "max_bytes": max_bytes} if limit else PAGE
        body = {"against": against, "by": by, "cursor": cursor, **page, **filters}
        summary = self._call(ReplaySummary, "POST", "/audit/replay", body)
        while summary.next and limit is None:
            body |= {"against": summary.against, "cursor": summary.next}
            summary.extend(self._call(ReplaySummary, "POST", "/audit/replay", body))
        return summary

    def _score(
        self,
        route: str,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None,
        explained_class: Label | None,
        **options: Any,
    ) -> Predictions:
        records, index = json_rows(rows)
        body = {
            "model": model,
            "rows": records,
            "ids": None if ids is None else json_ids(ids),
            "class": explained_class,
            **options,
        }
        answer: PredictionsDict = msgspec.json.decode(self._send("POST", route, body))
        return Predictions.from_dict(answer, index)
