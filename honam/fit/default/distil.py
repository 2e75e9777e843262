"""From a dense teacher and its selected features to a compact model."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from honam.fit.compact.bootstrap import with_draws
from honam.fit.compact.candidates import Candidates
from honam.fit.compact.export import compact_function
from honam.fit.compact.monotone import idle_interactions, solve_monotone
from honam.fit.compact.path import MAX_AUTO_INTERACTIONS, Path
from honam.fit.compact.sizing import Sizing
from honam.fit.compact.student import Student
from honam.fit.compact.summary import CompactSummary, SizeSummary, StepSummary
from honam.fit.deadline import Deadline
from honam.fit.default.teacher import Teacher
from honam.fit.options import MaxSize
from honam.fit.problem import Progress
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import MAX_TERM_SIZE
from honam.kinds.terms import Term


class Distilled(NamedTuple):
    function: CompactFunction
    full: CompactFunction
    """At its full size, and with the estimators that each left a fold out."""
    summary: CompactSummary


def distil(
    teacher: Teacher,
    *,
    interactions: Literal["auto"] | int | Sequence[Term],
    order: int,
    directions: Mapping[int, int],
    max_size: MaxSize,
    forced: Collection[int],
    seed: int,
    deadline: Deadline,
    progress: Progress,
) -> Distilled:
    """Fit the compact model, and say what each interaction and more numbers would buy.

    Args:
        interactions: `auto`, the most to keep, or the ones to keep.
        order: The most features in one term.
        directions: 1 or −1 for each monotone feature.
        max_size: `auto`, `full`, or the most numbers in its tables.
        forced: Features whose curves are kept whatever they gain.
        deadline: When it passes, no further interaction is tried.
    """
    sample, problem = teacher.sample, teacher.sample.problem
    mains = Student(sample, teacher.ensemble, directions).with_terms([(feature,) for feature in teacher.selected])
    path = Path(sample, mains)
    if isinstance(interactions, str | int):
        candidates = Candidates(sample, teacher.function, mains.designs, max_size=min(order, MAX_TERM_SIZE))
        count = _search(path, candidates, interactions, deadline, progress)
    else:
        for term in interactions:
            path.add(term)
        count = len(interactions)

    kept = [step.term for step in path.steps[1 : count + 1]]
    student = mains.with_terms(kept)
    student.coefficients = path.steps[count].coefficients.copy()
    _finish(student, directions, deadline)
    if directions and isinstance(interactions, str | int) and (idle := idle_interactions(student, directions)):
        kept = [term for term in kept if term not in idle]
        student = mains.with_terms(kept)
        _finish(student, directions, deadline)
    full = bagged = compact_function(problem, student, order=order, directions=directions)

    named = [] if isinstance(interactions, str | int) else interactions
    sizing = Sizing(student, [*((feature,) for feature in (*forced, *directions)), *named], directions)
    chosen = enough = sizing.enough(deadline)
    if max_size != "full":
        chosen = enough if max_size == "auto" else sizing.within(max_size)
        if directions:
            solve_monotone(chosen.student, directions, deadline)
        bagged = compact_function(problem, chosen.student, order=order, directions=directions)
    # Cells past those that the rows support are held smooth by the fit, and a bootstrap would count their noise.
    smaller = min(chosen, enough, key=lambda each: each.size)
    function = with_draws(bagged, smaller.student, sample, len(teacher.selected), seed)

    steps = [
        StepSummary(
            features=[problem.schema.names[feature] for feature in step.term],
            loss=step.loss,
            gain=(before.loss - step.loss) / (before.loss or 1),
            kept=step.term in function.tables,
        )
        for before, step in pairwise(path.steps)
    ]
    summary = CompactSummary(
        loss_name=sample.problem.loss.title,
        loss=sample.reported_loss(sample.losses(sample.on_problem_scale(bagged.estimator_scores(sample.positions)))),
        dense_loss=teacher.on_all_features.sample.teacher_loss,
        main_effects_loss=path.steps[0].loss,
        path=steps,
        monotone=[problem.schema.names[feature] for feature in directions],
        size=function.size,
        sizes=[
            *(
                SizeSummary(size=size, loss=each.loss)
                for size, each in sorted(sizing.tried.items())
                if size < full.size
            ),
            SizeSummary(size=full.size, loss=sizing.full_loss),
        ],
    )
    return Distilled(function, full, summary)


def _finish(student: Student, directions: Mapping[int, int], deadline: Deadline) -> None:
    student.converge()
    if directions:
        solve_monotone(student, directions, deadline)


def _search(
    path: Path, candidates: Candidates, limit: Literal["auto"] | int, deadline: Deadline, progress: Progress
) -> int:
    """Extend the path with the best candidates, and return how many of them to keep."""
    max_count = MAX_AUTO_INTERACTIONS if limit == "auto" else limit
    for count in range(max_count):
        if path.has_levelled_off() or (limit == "auto" and path.has_passed_enough()) or deadline.has_passed:
            break
        term = candidates.pop_best(path.scores)
        if term is None:
            break
        path.add(term)
        progress((count + 1) / max_count)
    return path.enough() if limit == "auto" else path.best()
