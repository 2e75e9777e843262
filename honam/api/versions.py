"""Storing, reading and exporting versions."""

from abc import abstractmethod
from dataclasses import astuple
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from pydantic import Field

from honam.api.operation import Class, File, Id, Listing, Methods, Name, Operation, OptionalReason, Reason
from honam.errors import InputError
from honam.export import Dialect, Export, ExportFormat, choose_format
from honam.export.options import ExportKeywords, options_from
from honam.kernels.devices import Device
from honam.model.importances import Importances
from honam.model.model import Model
from honam.model.shapes import MAX_FEATURES, Shape
from honam.records.entries import Version, VersionDetail
from honam.records.pages import DEFAULT_PAGE, Page
from honam.records.rights import Scope
from honam.reports.rows.choice import ColumnOptions, RowChoice
from honam.schema.conversion import Rows
from honam.schema.target import Label
from honam.scoring.results import Reference

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout


class RegisterRequest(Operation[VersionDetail]):
    """Store a model file as the next version of a name, whole or not at all. An unprotected name's first goes live."""

    route, scope, is_heavy, creates = "POST /models/{name}/versions", "develop", True, True
    files, is_upload, makes_name = ("model", "holdout"), True, True

    name: Name
    model: bytes = Field(description="A `.honam` file.")
    holdout: bytes | None = Field(None, description="The held-out rows, from `Holdout.to_bytes`.")
    origin: Literal["trained", "imported"] = "imported"
    metrics: dict[str, Any] | None = Field(None, description="By default the held-out rows', or those in the file.")
    training: dict[str, Any] | None = Field(None, description="The training record. By default, that in the file.")
    reason: OptionalReason = None


class ModelsRequest(Listing, Operation[Page[Version]]):
    """Every version, by name and number."""

    route, scope = "GET /models", "read"

    name: Name | None = None


class DescribeRequest(Operation[VersionDetail]):
    """A version's schema, metrics, lineage, data hash and settings."""

    route, scope = "GET /models/{id}", "read"

    id: Id


class ImportancesRequest(Operation[Importances]):
    """Each feature's and interaction's mean absolute contribution, over the features' training distributions."""

    route, scope, is_heavy = "GET /models/{id}/importances", "read", True

    id: Id
    explained_class: Class = None

    def fixed_by(self) -> list[str]:
        return ["id"]


class ShapeRequest(Operation[Shape]):
    """One term at each of its features' values, with the training density and a main effect's 95% interval."""

    route, scope, is_heavy = "GET /models/{id}/shape", "read", True

    id: Id
    features: list[str] = Field(min_length=1, max_length=MAX_FEATURES, description="`a,b`, or the key repeated.")
    explained_class: Class = None


class ExportRequest(Operation[File]):
    """The version as a model file, as SQL, as ONNX or as a workbook. All but the first need a compact model."""

    route, scope, is_heavy = "GET /models/{id}/export", "read", True

    id: Id
    format: ExportFormat = "honam"
    dialect: Dialect | None = Field(None, description="SQL: the database, `postgres` by default.")
    table: str | None = Field(None, description="SQL: the table to score, `input` by default.")
    keep: list[str] | None = Field(None, description="SQL: a column to carry through. Repeat the key for each.")
    explain: bool | None = Field(None, description="SQL: false leaves out the terms and the reasons.")
    reference: Reference | None = Field(None, description="SQL: whom reasons compare a row with.")
    strict: bool | None = Field(None, description="SQL and ONNX: false scores on an assumption, as in `/predict`.")
    points: str | None = Field(None, description="xlsx: a scorecard's scale, such as `600:50:20`.")


class HoldoutRequest(Operation[File]):
    """The version's held-out rows as Parquet, which is empty if it has none. They are people's own rows."""

    route, scope, is_heavy = "GET /models/{id}/holdout", "admin", True

    id: Id

    def further_scopes(self) -> list[Scope]:
        return ["audit"]


class DeleteRequest(Operation[None]):
    """Delete a version that no alias, variant or audit record refers to."""

    route, scope = "DELETE /models/{id}", "admin"

    id: Id
    reason: Reason


class VersionMethods(Methods):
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
    ) -> VersionDetail:
        """Store a model as the next version of a name, whole or not at all.

        An unprotected name's first version becomes `production`. Later ones wait for `promote`.

        Args:
            name: Up to 63 letters, digits, `.`, `_` and `-`, starting with a letter.
            model: The model, such as a fitted estimator's `model_`.
            holdout: Rows that it was not fitted on, which reports are measured on: a table with the target's column,
                of which up to 20,000 rows are kept, or a `honam.reports.holdout.Holdout`.
            metrics: Any figures to keep with the version, as JSON values. By default, those of the held-out rows.
            training: Any details of how it was trained. They must be JSON values.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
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
        if not isinstance(model, Model):
            message = f"A registry stores a Model, such as an estimator's `model_`; got {type(model).__name__}."
            raise InputError("not_a_model", message)
        if holdout is not None or columns:
            from honam.reports.rows.held_out import as_holdout  # imports pandas

            holdout = as_holdout(model, holdout, RowChoice(**columns))
        files = {"model": model.to_bytes(), "holdout": holdout.to_bytes() if holdout else None}
        request = RegisterRequest.of(
            name=name, origin="trained", metrics=metrics, training=training, reason=reason, **files
        )
        return self._run(request, actor)

    def import_file(
        self, path: str | PathLike[str], name: str, *, reason: str | None = None, actor: str | None = None
    ) -> VersionDetail:
        """Store a model file as the next version of a name, keeping the lineage and metrics that it carries.

        Args:
            path: A file from `export` or `Model.save`.
            name: Up to 63 letters, digits, `.`, `_` and `-`, starting with a letter.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The new version. It has no held-out rows.

        Raises:
            ModelFileError: The file is damaged, or from a newer release.
            OSError: The file cannot be read.
            ConflictError: The name differs from an existing one only by letter case.
        """
        return self._run(RegisterRequest.of(name=name, model=Path(path).read_bytes(), reason=reason), actor)

    def models(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Version]:
        """List versions, ordered by name and number.

        Args:
            name: Only this model's versions. The default is every model's.
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.

        Returns:
            One page of versions. `honam.every_item` follows all the pages.

        Raises:
            InputError: The limit or the cursor is not valid.
        """
        return self._run(ModelsRequest.of(name=name, limit=limit, cursor=cursor))

    def describe(self, model_id: str) -> VersionDetail:
        """Describe a version, without loading its model.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            Its aliases, schema, target, metrics, lineage and training details.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """
        return self._run(DescribeRequest.of(id=model_id))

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
        return self._model(DescribeRequest.of(id=model_id).id).to(device)

    @abstractmethod
    def _model(self, model_id: str) -> Model:
        """A version's model, with its id."""

    def holdout(self, model_id: str) -> "Holdout | None":
        """Load a version's held-out rows. A variant shares those of the version that it descends from.

        They are people's own rows, so a key needs both `admin` and `audit`.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            The rows, or None if the version was stored without any.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """
        from honam.reports.holdout import Holdout  # imports pandas

        data = self._run(HoldoutRequest.of(id=model_id)).data
        return Holdout.from_bytes(data) if data else None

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
        return self._run(ImportancesRequest.of(id=model_id, explained_class=explained_class))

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
        return self._run(ShapeRequest.of(id=model_id, features=features, explained_class=explained_class))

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
            **options: For SQL: `dialect`, `table`, the columns to `keep`, `explain` and `reference`. For SQL and
                ONNX: `strict`. For a workbook: `points`, such as `"600:50:20"`. `honam.export.ExportOptions`
                describes each.

        Returns:
            The file's bytes, and its media type.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: An option does not fit the format or the model, or the model is not compact.
            ModelFileError: The stored file is damaged, or from a newer release.
            UnavailableError: The format's extra is not installed.
        """
        given = vars(options_from(options)).copy()
        given["points"] = given["points"] and ":".join(map(str, astuple(given["points"])))
        return Export(format, self._run(ExportRequest.of(id=model_id, format=choose_format(format), **given)).data)

    def delete(self, model_id: str, *, reason: str, actor: str | None = None) -> None:
        """Delete a version. Its history stays, and its number is never used again.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ConflictError: An alias, a variant or an audit record refers to it.
            InputError: The reason is empty.
        """
        self._run(DeleteRequest.of(id=model_id, reason=reason), actor)
