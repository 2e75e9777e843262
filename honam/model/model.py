"""The trained model, as users hold it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.io.atomic import atomic_write
from honam.kernels.devices import Device, gpu_min_rows, resolve_device
from honam.kinds.dense.function import DenseFunction
from honam.kinds.interface import MaskMethod, ScoreFunction
from honam.kinds.nit.function import NitFunction
from honam.kinds.validation import checked, require
from honam.model import file_format
from honam.model.importances import Importances, importances
from honam.model.results import Decomposition, Reference, RowId
from honam.model.shapes import Shape, shape
from honam.schema.columns import Schema
from honam.schema.encoder import Rows
from honam.schema.target import Label, Target
from honam.scoring.options import ScoringOptions, TopInteractions
from honam.scoring.predictions import Predictions
from honam.scoring.reasons import ReasonRanker, Wording, normalise_wordings
from honam.scoring.reference_stats import ReferenceStats, affordable_rows, fit_reference_stats
from honam.scoring.scorer import Scorer

KINDS: dict[str, type[ScoreFunction]] = {function.kind: function for function in (DenseFunction, NitFunction)}


@dataclass(frozen=True, eq=False)
class Model:
    """An immutable model. Get one from an estimator's `model_`, from `load`, or from a `Registry`."""

    function: ScoreFunction = field(repr=False)
    target: Target
    density: Floats = field(repr=False)
    """[table rows]: the share of the training rows at each row of each feature."""
    lineage: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    """In an exported file: the version and its ancestors, newest first."""
    id: str | None = None
    device: str = "cpu"
    gpu_min_rows: int = field(default=0, repr=False)
    population: ReferenceStats = field(default_factory=ReferenceStats, repr=False)
    wordings: Mapping[str, Wording] = field(default_factory=dict, repr=False)

    @property
    def schema(self) -> Schema:
        return self.function.schema

    @property
    def features(self) -> tuple[str, ...]:
        return self.schema.names

    @property
    def order(self) -> int:
        return self.function.order

    @cached_property
    def scorer(self) -> Scorer:
        reasoner = ReasonRanker(self.features, self.target, self.population, self.wordings)
        return Scorer(self.function, self.target, reasoner, self.device, self.gpu_min_rows)

    def predict(
        self,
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
        """Score a data frame or a list of dicts, with each feature's and each interaction's contribution."""
        options = ScoringOptions(
            contributions, False, top_interactions, decomposition, strict, explained_class, uncertainty
        )
        return self.scorer.answer(self.id, rows, ids, options)

    def explain(
        self,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = False,
        explained_class: Label | None = None,
        uncertainty: bool = False,
        reference: Reference = "all",
    ) -> Predictions:
        """As `predict`, with one exact Shapley value for each feature, and reasons if an outcome is favourable."""
        options = ScoringOptions(
            True, True, top_interactions, decomposition, strict, explained_class, uncertainty, reference
        )
        return self.scorer.answer(self.id, rows, ids, options)

    def scores(self, rows: Rows) -> Floats:
        """The scores alone, as [rows, outputs]. Only a multiclass model has more than one output."""
        return self.scorer.scores(self.scorer.encode(rows))

    def attributions(self, rows: Rows, *, explained_class: Label | None = None) -> Floats:
        """The Shapley values alone, as [rows, features]. A multiclass model needs the class."""
        outputs, encoded = self._outputs(explained_class), self.scorer.encode(rows)
        if len(outputs) > 1:
            raise InputError("invalid_option", "Name the class to explain, as this model has several.")
        count = len(encoded.offsets)
        return self.scorer.kernel(rows=count).attributions(encoded.positions, np.full(count, outputs[0]))

    def importances(self, rows: "Rows | None" = None, *, explained_class: Label | None = None) -> Importances:
        """Each feature's and each ranked interaction's mean absolute contribution, largest first.

        It is measured on `rows`, or else on draws from each feature's training distribution, taken independently.
        """
        return importances(self.function, self.scorer, self.density, rows, self._outputs(explained_class), self.id)

    def shape(self, *features: str, explained_class: Label | None = None) -> Shape:
        """The centred term of one feature, or of a pair, at each of its values, with the training density."""
        output = self._outputs(explained_class)[-1]
        return shape(self.function, self.scorer, self.density, self.target, features, output, self.id)

    def _outputs(self, explained_class: Label | None) -> list[int]:
        if explained_class is None:
            return list(range(self.target.outputs))
        return [int(self.scorer.explained_outputs(1, np.zeros(1, np.int64), explained_class)[0])]

    def mask(self, features: Iterable[str], method: MaskMethod = "mean") -> "Model":
        """A model without these features: averaged out by `mean`, or set to zero as in the paper by `zero`."""
        if method not in ("mean", "zero"):
            raise InputError("invalid_option", f"The mask method must be 'mean' or 'zero', got {quoted(method)}.")
        indices = self._maskable([features] if isinstance(features, str) else list(features))
        density = self.density[self.schema.rows_without(indices)]
        function = self.function.without(indices, method)
        wordings = {name: wording for name, wording in self.wordings.items() if name in function.schema.names}
        return Model(
            function, self.target, density, device=self.device, gpu_min_rows=self.gpu_min_rows, wordings=wordings
        )

    def with_threshold(self, threshold: float) -> "Model":
        """The same scores, decided at another cutoff. It has no `cutoff` reference until `with_population`."""
        target, population = (
            replace(self.target, threshold=float(threshold)),
            replace(self.population, reference_cutoff=None),
        )
        return replace(self, target=target, population=population, id=None, lineage=())

    def with_population(self, rows: Rows, weights: Floats | None = None) -> "Model":
        """The same model, with the references for reasons, and the scores that drift is judged by, from these rows."""
        encoded = self.scorer.encoder.encode(rows)
        if not len(encoded.positions):
            raise InputError("too_few_rows", "A population needs at least one row.")
        weights = np.ones(len(encoded.positions)) if weights is None else np.asarray(weights, float)
        scores, most = self.scorer.scores(encoded), affordable_rows(self.function.work_per_row)
        population = fit_reference_stats(self.scorer.kernel(), self.target, encoded.positions, scores, weights, most)
        return replace(self, population=population, id=None)

    def with_reasons(self, wordings: Mapping[str, str | Wording]) -> "Model":
        """The same model, with a text, or a `Wording` of text and code, for features that come up as reasons."""
        return replace(self, wordings={**self.wordings, **normalise_wordings(self.features, wordings)}, id=None)

    def _maskable(self, names: list[str]) -> set[int]:
        for name in names:
            if name in self.schema.masked:
                raise InputError("unknown_feature", f"{quoted(name)} is masked already.", feature=name)
            if self.schema.offset and name == self.schema.offset.name:
                raise InputError("unknown_feature", f"{quoted(name)} is the offset, not a feature.", feature=name)
        indices = {self.schema.index(name) for name in names}
        if not 0 < len(indices) < len(self.features):
            raise InputError("invalid_mask", "A mask must remove at least one feature, and leave at least one.")
        return indices

    def to(self, device: Device) -> "Model":
        """The same model, with its tables on `cpu`, on `cuda`, or under `auto` on a GPU if there is one."""
        return replace(self, device=resolve_device(device), gpu_min_rows=gpu_min_rows() if device == "auto" else 0)

    def to_bytes(self) -> bytes:
        description = file_format.ModelMetadata(
            self.function.kind, self.schema, self.target, self.lineage, dict(self.wordings)
        )
        return file_format.pack(
            description, {**self.function.tensors(), **self.population.tensors(), "density": self.density}
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        description, tensors = file_format.unpack(data)
        schema, target = description.schema, description.target
        require(description.kind in KINDS, f"this release knows no kind {quoted(description.kind)}")
        require(
            len(schema.names) > 0 and len(set(schema.inputs)) == len(schema.inputs), "its features are not distinct"
        )
        function = KINDS[description.kind].from_tensors(schema, target.outputs, tensors)
        density = checked(tensors, "density", np.float64, int(schema.starts[-1]))
        population = ReferenceStats.from_tensors(len(schema.names), target.outputs, tensors)
        return cls(function, target, density, description.lineage, population=population, wordings=description.wordings)

    def save(self, path: str | PathLike[str]) -> None:
        with atomic_write(Path(path)) as draft:
            draft.write_bytes(self.to_bytes())

    def __getstate__(self) -> dict[str, Any]:
        # scikit-learn copies and pickles estimators; kernels are rebuilt on first use.
        return {item.name: getattr(self, item.name) for item in fields(self)}


def load(path: str | PathLike[str], device: Device = "cpu") -> Model:
    """Open a model file, after checking its format version, its checksum and its shapes."""
    return Model.from_bytes(Path(path).read_bytes()).to(device)
