"""The training options, each declared once.

A field here is at once a `FitSettings` field, a parameter of the estimators that inherit its group, a job file's key
and, if it has a `metavar`, a flag of `honam train`. The command imports this module, so it must not import torch.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from inspect import get_annotations
from numbers import Integral
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, cast, dataclass_transform, get_args

from honam.kernels.devices import Device
from honam.schema.distributions import DEFAULT_LOSS, DISTRIBUTIONS, LossName
from honam.schema.target import Label

Method = Literal["default", "paper", "nit"]
ModelName = Literal["honam", "nit", "crossnet", "honam-star"]
Recipe = Literal["default", "paper"]
Direction = Literal["increasing", "decreasing"]
MaxSize = int | Literal["auto", "full"]
Class = TypeVar("Class", bound=type)

MODELLING = "Modelling"
LOG_LINK_LOSSES = [name for name, each in DISTRIBUTIONS.items() if each.link.multiplies]
UNITS = ("linear", "exu", "expdive")


class Check(NamedTuple):
    """A test of an option's value. `expected` completes the message "The option must be …"."""

    accepts: Callable[[Any], bool]
    expected: str


@dataclass(frozen=True)
class Option:
    """Describes the field that it annotates.

    Attributes:
        help: One line, for `--help` and for the estimators' docstrings.
        metavar: The flag's placeholder. An option without one has no flag.
        details: More help, for the docstrings only.
        panel: The section of `--help` that lists the flag.
        is_list: Whether a flag or a job file may give it as comma-separated text.
        check: Applied to any value but None when the fit starts.
        only_for: The training methods that use it, if not all do. The others refuse any value but the default.
    """

    help: str
    metavar: str | None = None
    _: KW_ONLY
    details: str = ""
    panel: str | None = None
    is_list: bool = False
    check: Check | None = None
    only_for: tuple[Method, ...] = ()


def options_of(cls: type) -> dict[str, Option]:
    """A class's options by field name, its own first. A field that is redeclared without one keeps its parent's."""
    options: dict[str, Option] = {}
    for base in cls.__mro__:
        for name, annotation in get_annotations(base).items():
            for metadata in getattr(annotation, "__metadata__", ()):
                if isinstance(metadata, Option):
                    options.setdefault(name, metadata)
    return options


@dataclass_transform(eq_default=False)
def option_group(cls: Class) -> Class:
    """A dataclass that leaves `repr` and equality to scikit-learn or pydantic, whichever it is mixed with."""
    return cast(Class, dataclass(repr=False, eq=False)(cls))


def is_count(value: object) -> bool:
    """Whether a value is a positive whole number."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def any_of(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


def one_of(*choices: str) -> Check:
    return Check(lambda value: value in choices, f"one of {', '.join(choices)}")


def _are_directions(monotone: Any) -> bool:
    return not monotone or (isinstance(monotone, Mapping) and set(monotone.values()) <= set(get_args(Direction)))


def _are_code_lists(codes: Any) -> bool:
    lists = codes.values() if isinstance(codes, Mapping) else [codes]
    return all(isinstance(each, Collection) for each in lists)


COUNT = Check(is_count, "a positive whole number")
NOT_NEGATIVE = Check(lambda value: value >= 0, "0 or more")
NAMES = Check(lambda value: not isinstance(value, str), "a list of names")


@option_group
class RunOptions:
    """Options that only a job sets. An estimator has its class and its `random_state` instead.

    A job refuses the two CrossNet models, which cannot be registered, so the flag's help leaves them out.
    """

    model: Annotated[ModelName, Option("honam (the default) or nit.", "TEXT", check=one_of(*get_args(ModelName)))] = (
        "honam"
    )
    _: KW_ONLY
    seed: Annotated[int, Option("The same seed, 0 by default, gives the same model.", "N")] = 0


@option_group
class CommonOptions:
    """For every kind of model."""

    _: KW_ONLY
    categorical: Annotated[
        Sequence[str] | None,
        Option(
            "Read these as categories, even if they hold numbers.",
            "A,B",
            details="A list of column names.",
            is_list=True,
            check=NAMES,
        ),
    ] = None
    numeric: Annotated[
        Sequence[str] | None,
        Option(
            "Keep these as amounts, even if they look like ids or codes.",
            "A,B",
            details="A list of column names.",
            is_list=True,
            check=NAMES,
        ),
    ] = None
    special_codes: Annotated[
        Mapping[str, Sequence[float]] | Sequence[float] | None,
        Option(
            "Numbers that are codes, not amounts.",
            "X,Y",
            details="Each gets an effect of its own. One list for all columns, or a dict of lists by column name.",
            panel=MODELLING,
            is_list=True,
            check=Check(_are_code_lists, "lists of numbers"),
        ),
    ] = None
    derive: Annotated[
        Mapping[str, str | bool] | str | None,
        Option(
            "Features to compute from other columns. auto also adopts those that training suggests.",
            "auto|NAME=FORMULA;…",
            details="A dict such as {'share': 'payment / income'}, or 'auto'. For both, add 'auto': True to the dict.",
            panel=MODELLING,
        ),
    ] = None
    ordered: Annotated[
        Mapping[str, Sequence[Label]] | str | None,
        Option(
            "Categories that have an order, lowest first. They can be monotone.",
            "grade=A,B,C;…",
            details="A dict such as {'grade': ['A', 'B', 'C']}.",
            panel=MODELLING,
        ),
    ] = None
    offset: Annotated[
        str | None,
        Option(
            "Added to the score as it is.",
            "COLUMN",
            details="The name of a column, which is then not a feature.",
            panel=MODELLING,
        ),
    ] = None
    time_budget: Annotated[
        float | None,
        Option(
            "Stop fitting after this long.",
            "SECONDS",
            details="In seconds. The model then depends on the machine's speed.",
            panel=MODELLING,
            check=Check(lambda seconds: seconds > 0, "a positive number of seconds"),
        ),
    ] = None
    device: Annotated[Device, Option("auto (the default), cpu or cuda.", "TEXT")] = "auto"


@option_group
class DecisionOptions:
    """How a score becomes a decision. They are stored with the target, and do not affect the fit."""

    _: KW_ONLY
    favourable: Annotated[
        Label | None,
        Option(
            "The outcome that is good for the person.",
            "LABEL|high|low",
            details="A label, or 'high' or 'low' for a regression. Adverse-action reasons need it.",
        ),
    ] = None
    threshold: Annotated[float | None, Option("The probability (0.5 by default) or amount that decides.", "X")] = None


@option_group
class ClassificationOptions:
    _: KW_ONLY
    positive: Annotated[
        Label | None,
        Option(
            "The positive label. By default the one that sorts last.",
            "LABEL",
            details="Its log-odds are the score that is explained.",
        ),
    ] = None


@option_group
class RegressionOptions:
    _: KW_ONLY
    loss: Annotated[
        LossName,
        Option(
            f"{DEFAULT_LOSS} (the default), {any_of(get_args(LossName)[1:])}.",
            "NAME",
            details=f"The link is a log for {any_of(LOG_LINK_LOSSES)}.",
            panel=MODELLING,
            check=one_of(*get_args(LossName)),
        ),
    ] = DEFAULT_LOSS
    tweedie_power: Annotated[
        float,
        Option(
            "The Tweedie loss's power, between 1 and 2.", check=Check(lambda power: 1 < power < 2, "between 1 and 2")
        ),
    ] = 1.5
    exposure: Annotated[
        str | None,
        Option(
            "Multiplies a log-link prediction.",
            "COLUMN",
            details="The name of a column of positive numbers, such as years insured.",
            panel=MODELLING,
        ),
    ] = None


@option_group
class SurvivalOptions:
    _: KW_ONLY
    horizon: Annotated[
        float | Sequence[float] | None,
        Option(
            "The durations to give the risk by. The first is the one that decides.",
            "T,U",
            details="One number or a list, in the durations' units. It is required.",
            is_list=True,
        ),
    ] = None


@option_group
class EpochOptions:
    """For the methods that train one network by epochs."""

    _: KW_ONLY
    epochs: Annotated[
        int | None,
        Option(
            "The most epochs: by default 1,000 in the paper recipe and 500 for a NIT.",
            check=COUNT,
            only_for=("paper", "nit"),
        ),
    ] = None
    patience: Annotated[
        int | None,
        Option(
            "Epochs to wait for a lower validation loss: by default 100 in the paper recipe and 30 for a NIT.",
            check=COUNT,
            only_for=("paper", "nit"),
        ),
    ] = None


@option_group
class HonamOptions:
    order: Annotated[
        int | Literal["auto"],
        Option(
            "The most features in one interaction; auto by default.",
            "N|auto",
            details="From 1 to 8. 'auto' is 2, or up to 4 where that lowers the out-of-fold loss.",
        ),
    ] = "auto"
    _: KW_ONLY
    recipe: Annotated[
        Recipe,
        Option(
            "How a HONAM is trained: default or paper.",
            "TEXT",
            details="The default is a bagged ensemble; the paper's is one small network for each feature.",
            check=one_of(*get_args(Recipe)),
        ),
    ] = "default"
    interactions: Annotated[
        int | str | Sequence[Sequence[str]],
        Option(
            "auto (the default) keeps the fewest that lose about 0.25%. Or a limit, a list, or all (the dense model).",
            "auto|all|N|A:B,C:D:E",
            details="A list is of tuples of two to four names, as in [('age', 'income')]. 'auto' keeps 40 at most.",
            panel=MODELLING,
            only_for=("default",),
        ),
    ] = "auto"
    select: Annotated[
        int | None,
        Option(
            "Give terms to at most this many features.",
            "N",
            details="With or without it, a feature that shows no effect gets no term, and is optional in requests.",
            panel=MODELLING,
            check=COUNT,
            only_for=("default",),
        ),
    ] = None
    force: Annotated[
        Sequence[str] | None,
        Option(
            "Keep a curve for each of these, whatever it gains.",
            "A,B",
            details="A list of feature names.",
            panel=MODELLING,
            is_list=True,
            check=NAMES,
            only_for=("default",),
        ),
    ] = None
    max_size: Annotated[
        MaxSize,
        Option(
            "The most numbers in the tables. auto (the default) keeps the fewest that lose about 0.25%.",
            "auto|N|full",
            details="'full' keeps a knot at every quantile, and an effect for every category.",
            panel=MODELLING,
            check=Check(
                lambda size: size in ("auto", "full") or is_count(size), "auto, full or a positive whole number"
            ),
            only_for=("default",),
        ),
    ] = "auto"
    no_interactions: Annotated[
        Sequence[str] | None,
        Option(
            "Keep these out of interactions.",
            "A,B",
            details="A list of feature names.",
            panel=MODELLING,
            is_list=True,
            check=NAMES,
            only_for=("default",),
        ),
    ] = None
    unit: Annotated[
        str,
        Option(
            "The first layer in the paper recipe: linear, exu or expdive.", check=one_of(*UNITS), only_for=("paper",)
        ),
    ] = "linear"
    relu_n: Annotated[
        float,
        Option(
            "The cap after an ExU or ExpDive layer. At a slope of 1, the default of 2 spans an input's whole range.",
            check=Check(lambda cap: cap > 0, "positive"),
            only_for=("paper",),
        ),
    ] = 2.0
    joint: Annotated[
        int,
        Option("How many networks learn each feature jointly in the paper recipe.", check=COUNT, only_for=("paper",)),
    ] = 1


@option_group
class MonotoneOptions:
    """A job gives this as two lists instead, `increasing` and `decreasing`."""

    _: KW_ONLY
    monotone: Annotated[
        Mapping[str, Direction] | None,
        Option(
            "'increasing' or 'decreasing', by feature name. The whole score then moves one way with each.",
            check=Check(_are_directions, "a mapping from names to 'increasing' or 'decreasing'"),
            only_for=("default",),
        ),
    ] = None


@option_group
class NitOptions:
    _: KW_ONLY
    gates: Annotated[
        str,
        Option(
            "'blocks' gates the inputs of separate networks; 'layers' gates every layer of one network.",
            check=one_of("blocks", "layers"),
            only_for=("nit",),
        ),
    ] = "blocks"
    blocks: Annotated[int, Option("The number of separate networks.", check=COUNT, only_for=("nit",))] = 20
    widths: Annotated[
        Sequence[int] | None,
        Option(
            "The hidden layers' widths: by default 20, 15, 10, 5 for blocks and 140, 100, 60, 20 for layers.",
            check=Check(lambda widths: len(widths) > 0 and all(map(is_count, widths)), "positive"),
            only_for=("nit",),
        ),
    ] = None
    sparsity: Annotated[float, Option("The penalty on open gates.", check=NOT_NEGATIVE, only_for=("nit",))] = 5e-3
    order_penalty: Annotated[
        float,
        Option("The penalty on a block that sees more than `order` features.", check=NOT_NEGATIVE, only_for=("nit",)),
    ] = 0.1
