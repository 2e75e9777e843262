"""Stops a job whose features give away the target, since its model would measure well and be useless."""

from honam.errors import quoted
from honam.schema.values import normalise_text
from honam_training.flags import flag_words, shell_text
from honam_training.job import Job
from honam_training.problems import FileProblem, FileProblems
from honam_training.roles import without_feature


def refuse_leaks(job: Job, features: list[str]) -> None:
    """Raise for each of these features that `--accept-leak` does not name."""
    accepted = set(map(normalise_text, job.accept_leak))
    problems = [
        FileProblem(
            "target_leak",
            f"Column {quoted(name)} predicts the target almost perfectly, so it is probably filled in afterwards.",
            without_feature(job, name),
            f"If it is known before the outcome is, keep it with {shell_text(flag_words('accept_leak', [name]))}.",
            name,
        )
        for name in features
        if normalise_text(name) not in accepted
    ]
    if problems:
        raise FileProblems(problems, dict(job))
