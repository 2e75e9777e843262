"""The kinds of model that a file can hold, by the name that it stores."""

from honam.kinds.compact.function import CompactFunction
from honam.kinds.dense.function import DenseFunction
from honam.kinds.interface import ScoreFunction
from honam.kinds.nit.function import NitFunction

KINDS: dict[str, type[ScoreFunction]] = {each.kind: each for each in (CompactFunction, DenseFunction, NitFunction)}
