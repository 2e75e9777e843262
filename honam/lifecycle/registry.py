"""`Registry`: the one entry point to the stored versions and their rules, for Python, the command and the routes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, Unpack

from honam.edits.operations import Edits
from honam.export import Export, ExportFormat, choose_format
from honam.export.keywords import ExportKeywords, options_from
from honam.kernels.devices import Device
from honam.kinds.interface import MaskMethod
from honam.lifecycle import derive
from honam.lifecycle.outcomes import add_outcomes
from honam.lifecycle.promote import delete_version, promote, remove_alias
from honam.lifecycle.register import export_version, import_file, register
from honam.lifecycle.replay import replay_record, replay_records
from honam.lifecycle.reporting import RegistryReports
from honam.lifecycle.reword import reworded
from honam.model.model import Model
from honam.records.entries import AuditFilter, Event, OutcomeCounts, Page, Promotion, Variant, Version, VersionDetail
from honam.records.findings import Replay, ReplaySummary
from honam.records.ids import PRODUCTION
from honam.reports.interface import ColumnOptions
from honam.schema.conversion import Rows
from honam.scoring.recourse.limits import Changeable
from honam.scoring.recourse.results import Recourse
from honam.scoring.results import RowId
from honam.scoring.wordings import ValueReasons, Wordings
from honam.storage.audit import AuditLog
from honam.storage.database import Database
from honam.storage.keys import Keys
from honam.storage.pages import DEFAULT_PAGE
from honam.storage.snapshot import Snapshot, take_snapshot
from honam.storage.store import VersionStore

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout


class Registry(RegistryReports):
    """A versioned store of models, with their aliases, history, API keys and audit records.

    A version never changes. Its id is `NAME@NUMBER`. An alias, as in `credit@staging`, names one version at a time, and
    a name alone means `NAME@production`. Any method raises `InputError` for a malformed id or name, and
    `UnavailableError` if the database cannot be reached.

    A registry can be shared by threads, and used on both sides of a fork. It pickles as its URL, password included.

    Args:
        url: `sqlite:///FILE` or `postgresql://USER:PASSWORD@HOST/DATABASE`. The default is `HONAM_DATABASE_URL`, or
            else `honam.db` in the working folder. A new SQLite file sets itself up.

    Attributes:
        keys: The API keys, as `honam.storage.keys.Keys`.
        audit: The recorded decisions, as `honam.storage.audit.AuditLog`.
        database: The connections to the database.

    Raises:
        InputError: The URL is not of either form.
        UnavailableError: The database cannot be reached, needs `honam db upgrade`, or is from a newer release.

    Examples:
        >>> from honam import HONAMClassifier, Registry
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> rows = table[["income", "debt_ratio", "sex"]]
        >>> model = HONAMClassifier(order=1, random_state=0).fit(rows, table["outcome"]).model_
        >>> registry = Registry("sqlite:///models.db")
        >>> registry.register("credit", model).id
        'credit@1'
        >>> registry.set_threshold("credit", 0.7, reason="New policy").id
        'credit@2'
        >>> registry.promote("credit@2", reason="Approved by the committee")
        Promotion(name='credit', alias='production', version=2, previous_version=1, changed=True, warnings=[])
        >>> registry.load("credit").target.threshold
        0.7
        >>> [event.action for event in registry.history("credit").items]
        ['promoted', 'thresholded', 'promoted', 'trained']
        >>> registry.close()
    """

    def __init__(self, url: str | None = None) -> None:
        self.database = Database(url)
        self.database.require_current_schema()
        self.keys = Keys(self.database)
        self.audit = AuditLog(self.database)
        self._store = VersionStore(self.database)

    def register(
        self,
        name: str,
        model: Model,
        *,
        holdout: "Holdout | Rows | None" = None,
        metrics: dict[str, Any] | None = None,
        training: dict[str, Any] | None = None,
        reason: str | None = None,
        actor: str | None = None,
        **columns: Unpack[ColumnOptions],
    ) -> Version:
        """Store a model as the next version of a name, whole or not at all.

        A name's first version becomes `production`. Later ones wait for `promote`.

        Args:
            name: Up to 63 letters, digits, `.`, `_` and `-`, starting with a letter.
            model: The model, such as a fitted estimator's `model_`.
            holdout: Rows that it was not fitted on, which reports are measured on: a table with the target's column,
                of which up to 20,000 rows are kept, or a `honam.reports.holdout.Holdout`.
            metrics: Any figures to keep with the version, as JSON values. By default, those of the held-out rows.
            training: Any details of how it was trained. They must be JSON values.
            reason: Why, for the history.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            **columns: For a `holdout` table: `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            The new version.

        Raises:
            InputError: The name is not valid, `model` is not a `Model`, or the held-out rows cannot be read.
            ConflictError: The name differs from an existing one only by letter case.

        Examples:
            >>> from honam import HONAMClassifier, Registry
            >>> from honam_training.simulated import simulated_credit
            >>> table = simulated_credit(500)
            >>> rows = table[["income", "debt_ratio", "sex"]]
            >>> model = HONAMClassifier(order=1, random_state=0).fit(rows, table["outcome"]).model_
            >>> with Registry("sqlite:///versions.db") as registry:
            ...     for _ in range(2):
            ...         version = registry.register("credit", model, reason="Monthly refit")
            ...         print(version.id, version.aliases)
            credit@1 ['production']
            credit@2 []
        """
        return register(
            self._store,
            name,
            model,
            holdout=holdout,
            columns=columns,
            metrics=metrics,
            training=training,
            reason=reason,
            actor=actor,
        )

    def import_file(
        self, path: str | PathLike[str], name: str, *, reason: str | None = None, actor: str | None = None
    ) -> Version:
        """Store a model file as the next version of a name, keeping the lineage and metrics that it carries.

        Args:
            path: A file from `export` or `Model.save`.
            name: Up to 63 letters, digits, `.`, `_` and `-`, starting with a letter.
            reason: Why, for the history.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.

        Returns:
            The new version. It has no held-out rows.

        Raises:
            ModelFileError: The file is damaged, or from a newer release.
            OSError: The file cannot be read.
            ConflictError: The name differs from an existing one only by letter case.
        """
        return import_file(self._store, path, name, reason=reason, actor=actor)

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
        return export_version(self._store, model_id, format, options_from(options))

    def load(self, model_id: str, device: Device = "cpu") -> Model:
        """Load a version's model, after verifying its checksum.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            device: Where to score: `cpu`, `cuda`, or `auto` for a GPU if there is one.

        Returns:
            The model. Its `id` is the version's, such as `credit@3`, even if an alias was given.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ModelFileError: The stored file is damaged, or from a newer release.
            UnavailableError: The device cannot be used.
        """
        return self._store.load(model_id, device)

    def load_with_hash(self, model_id: str, device: Device = "cpu") -> tuple[Model, str]:
        """Load a version's model, as `load` does, along with its checksum.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            device: Where to score: `cpu`, `cuda`, or `auto` for a GPU if there is one.

        Returns:
            The model, and the SHA-256 of its file in hexadecimal.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ModelFileError: The stored file is damaged, or from a newer release.
        """
        return self._store.load_with_hash(model_id, device)

    def holdout(self, model_id: str) -> "Holdout | None":
        """Load a version's held-out rows. A variant shares those of the version that it descends from.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            The rows, or None if the version was stored without any.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """
        return self._reviewed(model_id).holdout

    def describe(self, model_id: str) -> VersionDetail:
        """Describe a version, without loading its model.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            Its aliases, schema, target, metrics, lineage and training details.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """
        return self._store.describe(model_id)

    def models(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Version]:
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
        return self._store.models(name, limit=limit, cursor=cursor)

    def history(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Event]:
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
        return self._store.history(name, limit=limit, cursor=cursor)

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
        return self._store.promotion(name, alias, at or datetime.max.replace(tzinfo=UTC))

    def promote(
        self,
        model_id: str,
        *,
        reason: str,
        alias: str = PRODUCTION,
        actor: str | None = None,
        replaces: int | None = None,
    ) -> Promotion:
        """Point an alias at a version. To roll back, promote the earlier version.

        The version is first loaded and made to explain a row, so one that cannot be served is never promoted. Servers
        follow within a second.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            reason: Why, for the history.
            alias: The alias to create or move.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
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
        return promote(self._store, model_id, alias=alias, reason=reason, actor=actor, replaces=replaces)

    def remove_alias(self, name: str, alias: str, *, reason: str, actor: str | None = None) -> None:
        """Remove an alias. Its history stays.

        Args:
            name: The model's name.
            alias: The alias.
            reason: Why, for the history.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.

        Raises:
            NotFoundError: There is no such model or alias.
            ConflictError: The alias is `production`, which can be moved but not removed.
            InputError: The reason is empty.
        """
        remove_alias(self._store, name, alias, reason=reason, actor=actor)

    def delete(self, model_id: str, *, reason: str, actor: str | None = None) -> None:
        """Delete a version. Its history stays, and its number is never used again.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            reason: Why, for the history.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ConflictError: An alias, a variant or an audit record refers to it.
            InputError: The reason is empty.
        """
        delete_version(self._store, model_id, reason=reason, actor=actor)

    def mask(
        self,
        model_id: str,
        features: Iterable[str],
        *,
        interactions: Iterable[Sequence[str]] = (),
        reason: str | None = None,
        method: MaskMethod = "mean",
        actor: str | None = None,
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
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A feature is unknown or masked already, none would be left, or the reason is missing.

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
        derivation = derive.masked(self.load(model_id), features, method, interactions)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

    def edit(
        self, model_id: str, edits: Edits, *, reason: str | None = None, actor: str | None = None, dry_run: bool = False
    ) -> Variant:
        """Publish a variant of a compact model with curves corrected, features banded or interactions dropped.

        No alias names the variant until it is promoted. The same edits of the same parent give the variant that exists
        already.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            edits: As `Model.edit` describes them, such as `[{"op": "cap", "feature": "age", "above": 80}]`.
            reason: Why, for the history. It is required, except for a dry run.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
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
        derivation = derive.edited(self.load(model_id), edits)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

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
        actor: str | None = None,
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
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with `reason_counts`: how often it and its parent give each reason on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model gives no reasons, a wording does not fit it, nothing would change, or the reason is
                missing.
        """
        rules = {"value_reasons": value_reasons, "max_reasons": max_reasons, "min_shortfall": min_shortfall}
        derivation = reworded(self.load(model_id), wordings, changeable, from_scratch=from_scratch, **rules)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

    def set_threshold(
        self,
        model_id: str,
        threshold: float,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Variant:
        """Publish a variant that gives the same scores and decides at another threshold.

        No alias names the variant until it is promoted.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            threshold: The probability of the positive class or, for a regression, a value of the target.
            reason: Why, for the history. It is required, except for a dry run.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant, with a report that compares it with its parent on the held-out rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The threshold is unchanged or does not suit the task, or the reason is missing.
        """
        derivation = derive.thresholded(self.load(model_id), threshold)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

    def set_approval_rate(
        self,
        model_id: str,
        approval_rate: float,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Variant:
        """As `set_threshold`, with the threshold that comes nearest an approval rate on the held-out rows.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            approval_rate: The share that is to get the favourable decision, such as 0.7.
            reason: Why, for the history. It is required, except for a dry run.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            dry_run: Only measure the change, and publish nothing.

        Returns:
            The variant. Its report's `after` has the `threshold`, and the `approval_rate` that it gives.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model has no favourable outcome or no held-out rows, or as for `set_threshold`.
        """
        from honam.lifecycle.review import threshold_for  # imports pandas

        reviewed = self._reviewed(model_id)
        threshold, notes = threshold_for(reviewed, approval_rate)
        derivation = replace(derive.thresholded(self.load(reviewed.version.id), threshold), notes=notes)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

    def add_outcomes(self, name: str, outcomes: Rows, *, actor: str | None = None) -> OutcomeCounts:
        """Store what happened after recorded decisions, for `performance` to measure them by.

        Sending an outcome twice changes nothing. A different one is a correction, and what it replaces is kept. By the
        caller's id, an outcome goes to the latest decision of each version that decided the id, and stays with those.

        Args:
            name: The model's name, with no version.
            outcomes: A table or a list of dicts, with `outcome`, and either the caller's `id` or an `audit_id`.
            actor: Who, for the record. The default is `HONAM_ACTOR`, or else the operating system's user.

        Returns:
            How many were added, unchanged and corrected, and how many have no decision and so were not stored.

        Raises:
            NotFoundError: There is no model of that name.
            InputError: An id is missing, an outcome does not fit, or one decision is given two. None is then stored.
        """
        return add_outcomes(self.database, name, outcomes, actor=actor)

    def recourse(
        self,
        model_id: str,
        rows: Rows,
        changeable: Changeable | None = None,
        *,
        ids: Sequence[RowId] | None = None,
        max_changes: int | None = None,
        strict: bool = False,
    ) -> Recourse:
        """For each unfavourable decision, up to three plans that would make it favourable. Nothing is recorded.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            rows, changeable, ids, max_changes, strict: As `Model.recourse` describes them.

        Returns:
            A result for each row, with its `plans`, cheapest first, or else the `nearest` that it can come.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError, LimitError: As for `Model.recourse`.
        """
        return self.load(model_id).recourse(rows, changeable, ids=ids, max_changes=max_changes, strict=strict)

    def notice(self, audit_id: str) -> str:
        """One recorded decision as a page to print, with its reasons, its inputs, its version and who approved that.

        Args:
            audit_id: The `audit_id` of a recorded result.

        Returns:
            HTML that has no script and fetches nothing.

        Raises:
            NotFoundError: There is no such record.
        """
        from honam.reports.notice import decision_notice  # imports Jinja

        record = self.audit.get(audit_id)
        return decision_notice(record, self.describe(record.model))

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
        return replay_record(self._store, self.audit, audit_id, against=against)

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
        return replay_records(
            self._store, filters, against=against, by=by, limit=limit, cursor=cursor, max_bytes=max_bytes
        )

    def vacuum(self) -> None:
        """Shrink a SQLite registry's file, as after a prune.

        The file is rewritten, which needs free disk space of up to twice its new size. Decisions wait meanwhile.

        Raises:
            InputError: The registry is in PostgreSQL.
        """
        self.database.vacuum()

    def snapshot(self, known: Snapshot | None = None) -> Snapshot:
        """Read all versions, aliases and keys at once, for a server to answer from memory.

        Args:
            known: The caller's previous snapshot, if any.

        Returns:
            A new snapshot, or `known` itself if nothing has changed.
        """
        return take_snapshot(self.database, known)

    def close(self) -> None:
        """Close the connections. A `with` block does this on leaving."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
