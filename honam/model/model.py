"""The immutable trained model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import UNSET

from honam.arrays import Floats
from honam.edits.operations import Calibrate, Edits, parse_edits
from honam.errors import InputError, quoted
from honam.io.atomic import atomic_write
from honam.kernels.devices import Device
from honam.kinds.catalog import KINDS
from honam.kinds.evaluation import Wanted
from honam.kinds.interface import Decomposition, MaskMethod, ScoreFunction
from honam.kinds.validation import checked_tensor, require
from honam.model import file_format
from honam.model.importances import Importances, draw_positions, importances
from honam.model.notebook import model_html
from honam.model.protected import protected_features, protected_in
from honam.model.shapes import Shape, shape
from honam.schema.conversion import Rows
from honam.schema.inputs import Schema
from honam.schema.precision import widen, widen_scalar
from honam.schema.target import Label, Target
from honam.scoring.device_check import place
from honam.scoring.dispatch import Placement
from honam.scoring.notice_labels import NO_LABELS, NoticeLabels, checked_labels
from honam.scoring.options import ScoringOptions, TopInteractions, explained_output
from honam.scoring.predictions import Predictions
from honam.scoring.reasons import ReasonRanker
from honam.scoring.recourse.answer import RecourseSolver, favourable_outcome
from honam.scoring.recourse.limits import Changeable, Limits, checked_changeable
from honam.scoring.recourse.results import Recourse
from honam.scoring.reference_stats import ReferenceStats, fit_reference_stats, max_explained_rows
from honam.scoring.results import Reference, RowId
from honam.scoring.scorer import Scorer
from honam.scoring.wording_checks import checked_rules, checked_wordings
from honam.scoring.wordings import DEFAULT_RULES, ReasonRules, ValueReasons, Wording, Wordings


@dataclass(frozen=True, eq=False)
class Model:
    """An immutable trained model. Get one from an estimator's `model_`, from `load`, or from a `Registry`.

    Attributes:
        target: What it predicts: the name, scale, classes, threshold and favourable outcome.
        lineage: In an exported file, the version and its ancestors, newest first.
        id: The version, such as `credit@3`, if it came from a registry.
        device: Where large batches are scored: `cpu` or `cuda`.
        wordings: The text and code of each feature that has been given them, for when it is a reason.
        intervals: The main effects' 95% limits as [2, outputs, table rows], or None. `shape` gives them by feature.
        reason_rules: The limits on reasons, and the wordings of single values. None, as in a file of format 1,
            keeps each feature a reason by itself.
        changeable: The features that `recourse` may change by default, with their limits.
        protected: The features that `recourse` never changes, and that a customer's notice never gives as a reason.
        labels: What a customer's notice calls its inputs, their values and its outcomes.

    Examples:
        >>> from honam import HONAMClassifier
        >>> from honam_training.simulated import simulated_credit
        >>> frame = simulated_credit(500)
        >>> labels = frame.pop("outcome")
        >>> model = HONAMClassifier(favourable="repaid", random_state=0).fit(frame, labels).model_
        >>> result = model.explain(frame[:1]).results[0]
        >>> abs(result.baseline + sum(result.attributions.values()) - result.score) < 1e-9
        True
        >>> "sex" in model.mask(["sex"]).features
        False
    """

    function: ScoreFunction = field(repr=False)
    target: Target
    density: Floats = field(repr=False)
    """[table rows]: the share of the training rows at each row of each feature."""
    lineage: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    id: str | None = None
    device: str = "cpu"
    gpu_min_rows: int = field(default=0, repr=False)
    population: ReferenceStats = field(default_factory=ReferenceStats, repr=False)
    wordings: Mapping[str, Wording] = field(default_factory=dict, repr=False)
    intervals: Floats | None = field(default=None, repr=False)
    reason_rules: ReasonRules | None = field(default=DEFAULT_RULES, repr=False)
    changeable: Mapping[str, Limits] = field(default_factory=dict, repr=False)
    protected: tuple[str, ...] = field(default=(), repr=False)
    cpu_fallback: bool = field(default=False, repr=False)
    labels: NoticeLabels = field(default=NO_LABELS, repr=False)

    @property
    def schema(self) -> Schema:
        """Each feature's type, range and categories, with any offset and any masked features."""
        return self.function.schema

    @property
    def features(self) -> tuple[str, ...]:
        """The features' names, in order."""
        return self.schema.names

    @property
    def order(self) -> int:
        """The most features that one term can hold."""
        return self.function.order

    @property
    def terms(self) -> tuple[tuple[str, ...], ...]:
        """Every term that is not zero, as its features' names: main effects first, and then by size.

        Raises:
            LimitError: The model has over a million terms.
        """
        return tuple(tuple(self.features[feature] for feature in term) for term in self.function.terms)

    @property
    def size(self) -> int | None:
        """How many numbers a reader must look at in a compact model's tables, or None for another kind.

        A group of categories, a band or a flat stretch is one number. A cell that only holds an average is none.
        """
        return self.function.size

    @cached_property
    def scorer(self) -> Scorer:
        """Internal, as are `function`, `density` and `population`: it builds the kernels on first use."""
        reason_ranker = ReasonRanker(self.schema, self.target, self.population, self.wordings, self.reason_rules)
        placement = Placement(self.device, self.gpu_min_rows, self.cpu_fallback)
        return Scorer(self.function, self.target, reason_ranker, placement)

    def predict(
        self,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        contributions: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = True,
        explained_class: Label | None = None,
        uncertainty: bool = False,
    ) -> Predictions:
        """Score rows, with each feature's and each interaction's contribution.

        Args:
            rows: A table from any library, or a list of dicts. Columns are bound by name.
            ids: A text or whole number for each row, which its result echoes.
            contributions: False gives only the prediction, the probabilities and the score.
            top_interactions: How many interactions to list, largest first, or `"all"`. The rest are in `remainder`.
            decomposition: `centred` terms average to zero over the training values. `raw` ones are the paper's.
            strict: Refuse an unseen category, a missing value where training had none, or a number far outside the
                training range. False scores them, with a warning.
            explained_class: The class that a multiclass model explains. By default, each row's predicted one.
            uncertainty: Add `interval`, the prediction's 95% limits, and `spread`, the score's standard error.

        Returns:
            A result for each row, and warnings about anything that had to be assumed.

        Raises:
            InputError: A feature is absent, a value cannot be read, or an option does not fit this model.
        """
        attributions = False  # and by position, since keywords would take a twentieth of one row's time
        options = ScoringOptions(
            contributions, attributions, top_interactions, decomposition, strict, explained_class, uncertainty
        )
        return self.scorer.answer(self.id, rows, ids, options)

    def explain(
        self,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = True,
        explained_class: Label | None = None,
        uncertainty: bool = False,
        reference: Reference = "all",
    ) -> Predictions:
        """As `predict`, with one exact Shapley value for each feature, and reasons if an outcome is favourable.

        Args:
            rows: A table from any library, or a list of dicts. Columns are bound by name.
            ids: A text or whole number for each row, which its result echoes.
            top_interactions: How many interactions to list, largest first, or `"all"`. The rest are in `remainder`.
            decomposition: `centred` terms average to zero over the training values. `raw` ones are the paper's.
            strict: Refuse an unseen category, a missing value where training had none, or a number far outside the
                training range. False scores them, with a warning.
            explained_class: The class that a multiclass model explains. By default, each row's predicted one.
            uncertainty: Add `interval`, the prediction's 95% limits, and `spread`, the score's standard error.
            reference: Reasons compare a row with `all` the training rows, or with those just past the `cutoff`.

        Returns:
            A result for each row, with `attributions` and `reasons`. Nothing is recorded.

        Raises:
            InputError: As for `predict`, or the model has no such reference.
        """
        options = ScoringOptions(
            attributions=True,
            top_interactions=top_interactions,
            decomposition=decomposition,
            strict=strict,
            explained_class=explained_class,
            uncertainty=uncertainty,
            reference=reference,
        )
        return self.scorer.answer(self.id, rows, ids, options)

    def recourse(
        self,
        rows: Rows,
        changeable: Changeable | None = None,
        *,
        ids: Sequence[RowId] | None = None,
        max_changes: int | None = None,
        strict: bool = True,
    ) -> Recourse:
        """For each unfavourable decision, up to three plans that would make it favourable at the least cost.

        A plan describes the model. It does not promise that a person can make the changes, or would be a better risk.

        Args:
            rows: A table from any library, or a list of dicts. Columns are bound by name.
            changeable: The inputs that may change, in place of the model's own `changeable`. Formulas that read them
                are computed again. It is a list of their names, or for each a dict of limits, all optional:

                - `direction`: `increasing` or `decreasing`, for a number, a Boolean or ordered categories
                - `min` and `max`: for a number's new value
                - `max_move`: the furthest that a number may move from where it is
                - `step`: a number's new value is a multiple of this
                - `levels`: the only values that it may take
                - `cost`: of each unit that a number moves, or of any change to a category or a Boolean. By default a
                  number or an ordered category costs the percentiles that it moves, and any other change costs 50
            ids: A text or whole number for each row, which its result echoes.
            max_changes: The most in a plan, up to 6. By default 3, or as few more as the row needs.
            strict: Refuse an unseen category, a missing value where training had none, or a number far outside the
                training range. False scores them, with a warning.

        Returns:
            A result for each row, with its `plans`, cheapest first, or else the `nearest` that it can come.

        Raises:
            InputError: As for `predict`; or the model has no favourable decision; or a changeable feature is unknown
                or protected, or its limits do not fit it.
            LimitError: There are too many changeable features, or too many interactions among them.

        Examples:
            >>> from honam import HONAMClassifier
            >>> from honam_training.simulated import simulated_credit
            >>> table = simulated_credit(2000)
            >>> estimator = HONAMClassifier(order=1, favourable="repaid", random_state=0)
            >>> model = estimator.fit(table[["debt_ratio", "late_payments"]], table["outcome"]).model_
            >>> row = {"debt_ratio": 0.8, "late_payments": 2}
            >>> plan = model.recourse([row], {"debt_ratio": {"direction": "decreasing"}}).results[0].plans[0]
            >>> [each.prediction for each in model.predict([row, row | plan.changes]).results]
            ['default', 'repaid']
        """
        return self.recourse_solver(changeable, max_changes).answer(self.id, rows, ids, strict=strict).recourse

    def recourse_solver(self, changeable: Changeable | None, max_changes: int | None) -> RecourseSolver:
        """Internal: checks the `changeable` and `max_changes` of `recourse`, once for any number of rows."""
        favourable_outcome(self.target)
        if changeable is not None:
            limits = checked_changeable(self.schema, changeable, self.protected, is_required=True)
        elif not (limits := dict(self.changeable)):
            message = "No feature was named as changeable, and this model was stored with none."
            raise InputError("invalid_changeable", message)
        return RecourseSolver(self.function, self.target, self.scorer, self.density, limits, max_changes)

    def scores(self, rows: Rows) -> Floats:
        """The scores alone, with no warnings.

        Args:
            rows: A table from any library, or a list of dicts. Columns are bound by name.

        Returns:
            [rows, outputs], on the target's scale. Only a multiclass model has more than one output.

        Raises:
            InputError: A feature is absent, or a value cannot be read.
        """
        return self.scorer.evaluate(rows).scores

    def attributions(self, rows: Rows, *, explained_class: Label | None = None) -> Floats:
        """The Shapley values alone, with no warnings.

        Args:
            rows: A table from any library, or a list of dicts. Columns are bound by name.
            explained_class: The class to explain, which a multiclass model needs.

        Returns:
            [rows, features], in the order of `features`.

        Raises:
            InputError: A feature is absent, a value cannot be read, or the class is needed or unknown.
        """
        outputs = self._outputs(explained_class)
        if len(outputs) > 1:
            raise InputError("invalid_option", "Name the class to explain, as this model has several.")
        return self.scorer.evaluate(rows, Wanted(attributions=True, output=outputs[0])).attributions

    def importances(self, rows: "Rows | None" = None, *, explained_class: Label | None = None) -> Importances:
        """Each feature's and each interaction's mean absolute contribution.

        Args:
            rows: The rows to measure on. By default, independent draws from each feature's training distribution.
            explained_class: One class of a multiclass model. By default, the mean over all of them.

        Returns:
            The main effects and the interactions, each with the largest first.

        Raises:
            InputError: The rows are empty or cannot be read, or the class is unknown.
        """
        if rows is None:
            positions = draw_positions(self.function, self.density)
        else:
            positions = self.scorer.encoder.encode(rows).positions
        outputs = self._outputs(explained_class)
        measured = importances(self.function, self.scorer.kernel(), positions, outputs=outputs, model_id=self.id)
        is_one_of_many = len(outputs) < self.target.outputs
        return replace(measured, explained_class=self.target.classes[outputs[0]]) if is_one_of_many else measured

    def shape(self, *features: str, explained_class: Label | None = None) -> Shape:
        """One centred term at each of its features' values, with the training density. `honam.plots` draws it.

        Args:
            *features: The names of one to four features. If they do not form a term, its contributions are zeros.
            explained_class: One class of a multiclass model. By default, the last. The shape, its table and its plot
                all say which it is.

        Returns:
            An axis for each feature, and the term's contribution at each point. A main effect has its 95% interval.

        Raises:
            InputError: A feature or the class is unknown, or there are too many features.
        """
        return shape(
            self.function,
            features,
            density=self.density,
            intervals=self.intervals,
            target=self.target,
            output=self._outputs(explained_class)[-1],
            model_id=self.id,
        )

    def _outputs(self, explained_class: Label | None) -> list[int]:
        if explained_class is None:
            return list(range(self.target.outputs))
        return [explained_output(self.target, explained_class)]

    def mask(
        self, features: Iterable[str], method: MaskMethod = "mean", *, interactions: Iterable[Sequence[str]] = ()
    ) -> "Model":
        """Remove features, with no retraining.

        Args:
            features: The names to remove. Rows may still carry them, to no effect. Every formula that reads one is
                removed with it, and a column that only formulas read may be named too.
            method: `mean` averages them out over their training values. `zero` sets them to zero, as in the paper.
            interactions: For a compact model, interactions to drop on their own, each as its features' names.

        Returns:
            A new model. It has no references for reasons or drift until `with_population`.

        Raises:
            InputError: A feature is unknown or masked already, or none would be removed, or none left. An interaction
                is refused as the `remove` edit would refuse it.
        """
        if method not in ("mean", "zero"):
            raise InputError("invalid_option", f"The mask method must be 'mean' or 'zero', got {quoted(method)}.")
        names = [features] if isinstance(features, str) else list(features)
        if removals := [{"op": "remove", "features": term} for term in interactions]:
            edited = self.edit(removals)
            return edited.mask(names, method) if names else edited
        indices = self._maskable(names)
        rows = self.schema.rows_without(indices)
        function = self.function.without(indices, method)
        kept = function.schema.slots
        row_counts = self.population.row_counts
        return Model(
            function,
            self.target,
            self.density[rows],
            population=ReferenceStats(row_counts=None if row_counts is None else row_counts[rows]),
            device=self.device,
            gpu_min_rows=self.gpu_min_rows,
            cpu_fallback=self.cpu_fallback,
            wordings={name: wording for name, wording in self.wordings.items() if name in kept},
            reason_rules=self.reason_rules and self.reason_rules.only_for(kept),
            changeable={name: limits for name, limits in self.changeable.items() if name in kept},
            protected=self.protected,
            labels=self.labels,
            intervals=None if self.intervals is None else self.intervals[..., rows],
        )

    def edit(self, edits: Edits, rows: "Rows | None" = None, weights: Floats | None = None) -> "Model":
        """Correct curves, band features, drop interactions or move the baseline, with no retraining.

        Args:
            edits: Dicts, which are applied in order. Each has an `op`, and that operation's keys:

                - `monotone`: `feature`, `direction`, and a range
                - `cap`: `feature`, and `above` or `below`
                - `smooth`: `feature`, `strength`, and a range
                - `flatten`: `feature`, and a range
                - `set` and `shift`: `feature`, `value`, and a range or a `level`
                - `band`: `feature`, and `edges` or `count`; and `min_share` and `direction`. With no `feature`, every
                  number is banded
                - `group`: `feature`, and `levels`, or `count` and `min_share`. With no `feature`, every category
                - `remove`: the `features` of one interaction
                - `calibrate`: `mean`, the mean prediction that is wanted. It comes last

                A range is `from` and `to`, both optional and both included; `before` is a `to` that is left out. A
                `level` is a category, a Boolean, a special code, `"missing"` or `"rare"`. For a multiclass model,
                `monotone`, `set` and `shift` need a `class`. `cap`, `monotone` and `set` also change the feature's
                interactions, unless `keep_interactions` is true.
            rows: The people whose mean `calibrate` sets. By default, the model's population, which any other edit or
                a mask makes stale.
            weights: [rows], or None for equal weights.

        Returns:
            A new model, with its terms centred again. It has no references for reasons or score drift until
            `with_population`.

        Raises:
            InputError: The model is not compact, an edit does not fit it, or a monotone constraint would break.
            LimitError: There are too many edits, or they would make a table too large.

        Examples:
            >>> from honam import HONAMClassifier
            >>> from honam_training.simulated import simulated_credit
            >>> table = simulated_credit(500)
            >>> model = HONAMClassifier(order=1, random_state=0).fit(table[["debt_ratio"]], table["outcome"]).model_
            >>> capped = model.edit([{"op": "cap", "feature": "debt_ratio", "above": 0.5}])
            >>> rows = [{"debt_ratio": 0.5}, {"debt_ratio": 0.8}]
            >>> [len(set(each.scores(rows).ravel())) for each in (model, capped)]
            [2, 1]
        """
        from honam.edits.apply import apply_edits  # imports SciPy's optimisers, which scoring does without
        from honam.edits.calibration import calibrated

        parsed = parse_edits(edits)
        function, density, intervals, row_counts = apply_edits(
            self.function,
            [edit for edit in parsed if not isinstance(edit, Calibrate)],
            target=self.target,
            density=self.density,
            intervals=self.intervals,
            row_counts=self.population.row_counts,
        )
        population = ReferenceStats(row_counts=row_counts)
        edited = replace(
            self, function=function, density=density, intervals=intervals, population=population, id=None, lineage=()
        )
        if not isinstance(last := parsed[-1], Calibrate):
            return edited
        if rows is not None:
            means = edited.with_population(rows, weights).population.score_means
        else:
            means = self.population.score_means if len(parsed) == 1 else None
        return replace(edited, function=calibrated(function, self.target, last.mean, means))

    def with_threshold(self, threshold: float) -> "Model":
        """Decide at another cutoff.

        Args:
            threshold: A probability of the positive class, or for a regression an amount.

        Returns:
            A new model with the same scores. It has no `cutoff` reference until `with_population`.

        Raises:
            InputError: The threshold is out of range, or the model is multiclass.
        """
        target = replace(self.target, threshold=widen_scalar(threshold))
        population = replace(self.population, reference_cutoff=None)
        return replace(self, target=target, population=population, id=None, lineage=())

    def with_population(self, rows: Rows, weights: Floats | None = None) -> "Model":
        """Measure the references for reasons, and the score deciles that drift is judged by.

        Args:
            rows: The people to compare with, as a table or a list of dicts.
            weights: [rows], or None for equal weights. They weigh the references for reasons, and not drift's.

        Returns:
            A new model with the same scores.

        Raises:
            InputError: The rows are empty or cannot be read, or the weights do not fit them.
        """
        encoded = self.scorer.encoder.encode(rows)
        if not len(encoded.positions):
            raise InputError("too_few_rows", "A population needs at least one row.")
        weights = np.ones(len(encoded.positions)) if weights is None else widen(np.asarray(weights))
        if weights.shape != (len(encoded.positions),) or not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise InputError("invalid_option", "The weights must be a number for each row, 0 or more, and not all 0.")
        population = fit_reference_stats(
            self.scorer.kernel(),
            self.target,
            positions=encoded.positions,
            scores=self.scorer.scores(encoded),
            weights=weights,
            table_rows=len(self.density),
            max_rows=max_explained_rows(self.function.work_per_row),
        )
        return replace(self, population=population, id=None)

    def with_reasons(
        self,
        wordings: Wordings,
        *,
        value_reasons: ValueReasons | None = None,
        max_reasons: int | None = None,
        min_shortfall: float | None = None,
    ) -> "Model":
        """Word, group and limit the reasons. Whatever is not given stays as it is.

        Args:
            wordings: For each feature's name, a text, or a `Wording` of text and code. A dict with `text`, `code` or
                both changes only those. Features that share a code are one reason. It can be empty.
            value_reasons: Wordings for single values, which come before the model's own. Each is a dict with a `text`,
                a `code`, and either a `level` (a category, a special code, `"missing"` or `"rare"`) or a range (`from`,
                and `to` or `before`). It is for one `feature`, for some `features`, or else for all that it fits.
            max_reasons: The most that a row is given, from 1 to 20. It is 4 at first.
            min_shortfall: A reason with a smaller shortfall is not given. It is on the score's scale, and 0 at first.

        Returns:
            A new model with the same scores. One of file format 1 then groups reasons and words missing values too.

        Raises:
            InputError: A feature or a level is unknown, or a wording or a limit is not valid.
        """
        rules = checked_rules(
            self.schema,
            self.reason_rules or DEFAULT_RULES,
            value_reasons=value_reasons,
            max_reasons=max_reasons,
            min_shortfall=min_shortfall,
        )
        merged = checked_wordings(self.schema, self.wordings, wordings)
        return replace(self, wordings=merged, reason_rules=rules, id=None)

    def with_labels(self, labels: Mapping[str, Any]) -> "Model":
        """Say what a customer's notice calls things. Whatever is not given stays as it is.

        Args:
            labels: A dict with any of these:

                - `features`: for each input's name, a text
                - `values`: for each feature's name, a text for any category, number, Boolean or `"missing"`
                - `codes`: for each special code, a text for every feature that has it
                - `outcomes`: for each class, or for `high` and `low` of a regression's threshold, a text
                - `target`: a text for what is predicted

        Returns:
            A new model with the same scores and reasons.

        Raises:
            InputError: A feature, a category, a code or an outcome is unknown, or a text is not valid.
        """
        return replace(self, labels=checked_labels(self.schema, self.target, labels).filled_from(self.labels), id=None)

    def with_changeable(self, changeable: Changeable) -> "Model":
        """Store what `recourse` may change by default.

        Args:
            changeable: As for `recourse`, in place of the model's own.

        Returns:
            A new model with the same scores.

        Raises:
            InputError: A feature is unknown or protected, or its limits do not fit it.
        """
        return replace(self, changeable=checked_changeable(self.schema, changeable, self.protected), id=None)

    def with_protected(self, features: Iterable[str]) -> "Model":
        """Name features that `recourse` may never change. Training jobs and `Registry.register` do this themselves.

        Args:
            features: To add to those that are protected already. A formula that reads one is protected too.

        Returns:
            A new model with the same scores.

        Raises:
            InputError: A feature is unknown, or is stored as changeable.
        """
        given = [features] if isinstance(features, str) else features
        names = [self.schema.find(name, or_source=True) or name for name in given]
        protected = protected_features(self.schema, [*self.protected, *names])
        return replace(self, protected=protected).with_changeable(self.changeable)

    def _maskable(self, names: list[str]) -> set[int]:
        for name in names:
            if name in self.schema.masked:
                raise InputError("unknown_feature", f"{quoted(name)} is masked already.", feature=name)
            if self.schema.offset and name == self.schema.offset.name:
                raise InputError("unknown_feature", f"{quoted(name)} is the offset, not a feature.", feature=name)
        indices = self.schema.features_from(set(map(self.schema.slot, names)))
        if not 0 < len(indices) < len(self.features):
            raise InputError("invalid_mask", "A mask must remove at least one feature, and leave at least one.")
        return indices

    def to(self, device: Device) -> "Model":
        """Move to a device.

        On a GPU, the model's answers are first checked against the CPU's, and the two are timed. Batches go to the GPU
        only from the size at which it wins, or from `HONAM_GPU_MIN_ROWS` if that is set.

        Args:
            device: `cpu`, `cuda`, or `auto`, which takes the CPU wherever a GPU is absent, fails or is slower.

        Returns:
            A new model with the same scores.

        Raises:
            UnavailableError: `cuda` was asked for, and no GPU is usable, or its answers differ.
        """
        placed = place(self.function, device)
        return replace(self, device=placed.device, gpu_min_rows=placed.min_rows, cpu_fallback=placed.cpu_fallback)

    def to_bytes(self) -> bytes:
        """Serialise, with nothing pickled.

        Returns:
            The contents of a model file. Equal models give equal bytes.
        """
        metadata = file_format.ModelMetadata(
            kind=self.function.kind,
            schema=self.schema,
            target=self.target,
            lineage=self.lineage,
            wordings=dict(self.wordings),
            reason_rules=self.reason_rules,
            changeable=dict(self.changeable),
            protected=self.protected,
            labels=self.labels or UNSET,
        )
        tensors = {**self.function.tensors(), **self.population.tensors(), "density": self.density}
        if self.intervals is not None:
            tensors["intervals"] = np.ascontiguousarray(self.intervals)
        return file_format.pack(metadata, tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        """The reverse of `to_bytes`.

        Args:
            data: The contents of a model file, from this release or an earlier one.

        Returns:
            The model, on the CPU.

        Raises:
            ModelFileError: The data is damaged, or from a newer release.
        """
        metadata, tensors = file_format.unpack(data)
        schema, target = metadata.schema, metadata.target
        require(metadata.kind in KINDS, f"this release knows no kind {quoted(metadata.kind)}")
        require(len(schema.names) > 0 and len(set(schema.slots)) == len(schema.slots), "its features are not distinct")
        require(set(schema.optional) <= set(schema.names), "it calls optional what is not a feature")
        function = KINDS[metadata.kind].from_tensors(schema, target.outputs, tensors)
        density = checked_tensor(tensors, "density", np.float64, int(schema.starts[-1]))
        population = ReferenceStats.from_tensors(len(schema.names), target.outputs, len(density), tensors)
        intervals = None
        if "intervals" in tensors:
            intervals = checked_tensor(tensors, "intervals", np.float64, 2, target.outputs, len(density))
        return cls(
            function,
            target,
            density,
            metadata.lineage,
            population=population,
            wordings=metadata.wordings,
            intervals=intervals,
            reason_rules=metadata.reason_rules,
            changeable=metadata.changeable,
            protected=metadata.protected or protected_in(schema, metadata.lineage),
            labels=metadata.labels or NO_LABELS,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which appears whole or not at all. `honam.load` opens it.

        Args:
            path: Where to write. The usual suffix is `.honam`.

        Raises:
            OSError: The file cannot be written, or the path holds a database.
        """
        with atomic_write(Path(path)) as draft:
            draft.write_bytes(self.to_bytes())

    def _repr_html_(self) -> str:
        importances = self.importances() if self.function.is_explainable else None
        return model_html(self.id, self.function, self.target, importances)

    def __getstate__(self) -> dict[str, Any]:
        # scikit-learn copies and pickles estimators; kernels are rebuilt on first use.
        return {item.name: getattr(self, item.name) for item in fields(self)}


def load(path: str | PathLike[str], device: Device = "cpu") -> Model:
    """Open a model file, after checking its format version, its checksum and its shapes.

    Args:
        path: A file from `Model.save` or `honam models export`.
        device: `cpu`, `cuda` or `auto`, as for `Model.to`.

    Returns:
        The model.

    Raises:
        ModelFileError: The file is damaged, or from a newer release.
        OSError: The file cannot be read.
    """
    return Model.from_bytes(Path(path).read_bytes()).to(device)
