"""What each of a file's columns is for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from honam.errors import InputError, quoted
from honam.fit.input_options import formulas_for
from honam.formulas.syntax import Formula
from honam.schema.inputs import find_name
from honam.schema.values import normalise_text
from honam_training.flags import flag_of
from honam_training.job import Job
from honam_training.problems import FileProblem, ListEdit, Remedy

SINGLE_ROLES = ("target", "duration", "exposure", "offset", "weight", "group_by", "order_by")
LIST_ROLES = ("features", "drop", "protected", "categorical", "numeric", "accept_leak")
CONSTRAINTS = ("increasing", "decreasing", "no_interactions")
TAKE_DERIVED = ("features", "drop", "protected", "accept_leak", *CONSTRAINTS)
LISTED_COLUMNS = 30
LAST_COLUMN_GUESS = "That takes the last column for the target: check that it is."
MISSPELLING = 0.8  # how alike two names must be for one to be advised in place of the other


@dataclass(frozen=True)
class Roles:
    """The job's columns, spelt as the file spells them.

    Attributes:
        features: Those in the file.
        formulas: Every one that is computed, by its name.
        derived: The formulas that are features. Any other is a protected column.
        sources: The columns that only formulas read.
    """

    target: str
    duration: str | None
    features: list[str]
    categorical: list[str]
    numeric: list[str]
    protected: list[str]
    monotone: list[str]
    offset: str | None
    weight: str | None
    split_by: str | None
    ordered: dict[str, list[str]]
    formulas: dict[str, Formula]
    derived: list[str]
    sources: list[str]

    @property
    def dates(self) -> set[str]:
        """The columns that formulas read as dates."""
        return {name for formula in self.formulas.values() for name in formula.dates}


def named_columns(job: Job) -> list[str]:
    """Every column that the job names."""
    single = [getattr(job, option) for option in SINGLE_ROLES]
    listed = [name for option in (*LIST_ROLES, "ordered") for name in getattr(job, option)]
    read = [each for name, text in job.derive.items() if isinstance(text, str) for each in Formula(name, text).inputs]
    return [*filter(None, single), *listed, *read]


def assign_roles(job: Job, columns: list[str]) -> tuple[Roles, list[FileProblem]]:
    """The roles, and their problems. A name that the file lacks has no role, except that the target keeps its own."""
    problems: list[FileProblem] = []
    formulas = formulas_for(job.derive, columns)

    def resolve(option: str) -> list[str]:
        value = getattr(job, option)
        found = []
        for name in [value] if isinstance(value, str) else value or ():
            try:
                found.append(find_name(name, [*columns, *formulas] if option in TAKE_DERIVED else columns))
            except InputError as error:
                remedy = _name_remedy(job, option, name, columns)
                problem = name_problem(error, option, remedy, columns, is_first=not problems)
                is_guess = option == "target" and job.no_header and not job.columns and not name.isdecimal()
                problems.append(replace(problem, alternative=LAST_COLUMN_GUESS) if is_guess and remedy else problem)
        return list(dict.fromkeys(found))

    named = {option: resolve(option) for option in (*SINGLE_ROLES, *LIST_ROLES, *CONSTRAINTS, "ordered")}
    target = _first(named["target"]) or job.target
    duration, offset = _first(named["duration"]), _first(named["exposure"] + named["offset"])
    if duration and duration in (target, offset):
        problems.append(FileProblem("invalid_job", f"The duration {quoted(duration)} has another role too."))
    left_out = {name for option in (*SINGLE_ROLES, "protected", "drop") for name in named[option]}
    chosen = named["features"] if job.features else [name for name in columns if name not in left_out]
    # A formula must not bring back a protected column that the model leaves out.
    hidden = set(named["protected"]).difference(chosen)
    proxies = [name for name, each in formulas.items() if name not in left_out and hidden.intersection(each.inputs)]
    protected = named["protected"] + proxies
    derived = [name for name in formulas if name in chosen or name not in {*left_out, *proxies}]
    formulas = {name: each for name, each in formulas.items() if name in derived or name in protected}
    dates = {name for formula in formulas.values() for name in formula.dates}
    features = [name for name in chosen if name not in formulas and name not in dates]
    read = list(dict.fromkeys(name for formula in formulas.values() for name in formula.inputs))
    for name, role in ((target, "target"), (duration, "duration"), (offset, "offset")):
        for formula in (formula for formula in formulas.values() if name in formula.inputs):
            raise formula.error_at(str(name), f"{quoted(name)} is the {role}, which a formula cannot read.")
        if name in features:
            cause = f"The {role} {quoted(name)} cannot be a feature too."
            problems.append(FileProblem("invalid_job", cause, without_name(job, "features", str(name))))
    for option in CONSTRAINTS:
        for name in named[option]:
            if name not in features + derived and (name not in read or option == "no_interactions"):
                cause = f"{flag_of(option)} names {quoted(name)}, which is not a feature."
                problems.append(FileProblem("unknown_feature", cause, without_name(job, option, name)))
    if not (features or derived or problems):
        problems.append(FileProblem("invalid_job", "No column is left to be a feature."))
    roles = Roles(
        target=target,
        duration=duration,
        features=features,
        categorical=named["categorical"] + named["ordered"],
        numeric=named["numeric"],
        protected=protected,
        monotone=named["increasing"] + named["decreasing"],
        offset=offset,
        weight=_first(named["weight"]),
        split_by=_first(named["group_by"] + named["order_by"]),
        ordered={name: job.ordered[find_name(name, job.ordered)] for name in named["ordered"]},
        formulas=formulas,
        derived=derived,
        sources=[name for name in read if name not in features],
    )
    return roles, problems


def without_name(job: Job, option: str, column: str) -> Remedy:
    """Takes a column out of one of the job's lists, however that spells it. An empty `--features` would mean all."""
    names = getattr(job, option)
    if option == "features" and len(names) == 1:
        return {}
    return {option: ListEdit(remove=(find_name(column, names),))}


def without_feature(job: Job, feature: str) -> Remedy:
    if job.features and normalise_text(feature) not in map(normalise_text, job.features):
        return {}  # a formula is a feature without being listed
    return without_name(job, "features", feature) if job.features else {"drop": ListEdit(add=(feature,))}


def name_problem(error: InputError, option: str, remedy: Remedy, columns: list[str], is_first: bool) -> FileProblem:
    """For a name that `find_name` refused. Only the first such problem lists the file's columns."""
    cause = f"{flag_of(option)}: {error.message}"
    if is_first:
        more = f" and {len(columns) - LISTED_COLUMNS:,} more" if len(columns) > LISTED_COLUMNS else ""
        cause += f" The columns are {', '.join(map(quoted, columns[:LISTED_COLUMNS]))}{more}."
    return FileProblem(error.code, cause, remedy, column=error.feature)


def likely_name(name: str, columns: Iterable[str]) -> str | None:
    """The column of which `name` seems to be a misspelling."""
    spellings = {column.casefold(): column for column in columns}
    close = get_close_matches(name.casefold(), spellings, n=1, cutoff=MISSPELLING)
    return spellings[close[0]] if close else None


def _name_remedy(job: Job, option: str, name: str, columns: list[str]) -> Remedy:
    if job.no_header and not job.columns:  # the numbered names are all alike
        is_number = name.isdecimal() and 0 < int(name) <= len(columns)
        likely = columns[int(name) - 1] if is_number else columns[-1] if option == "target" else None
    else:
        likely = likely_name(name, columns)
    if option == "ordered":
        return {}
    if option in SINGLE_ROLES:
        return {option: likely} if likely else {}
    if likely:
        return {option: ListEdit(add=(likely,), remove=(name,))}
    return {option: ListEdit(remove=(name,))} if option in ("drop", "categorical", "numeric", "accept_leak") else {}


def _first(names: list[str]) -> str | None:
    return names[0] if names else None
