"""The limits by which fairness reports and replays split rows into groups."""

MAX_DISTINCT_NUMBERS = 12  # a column with more is continuous, and is cut at its quantiles
QUANTILE_BINS = 4
MAX_GROUPS = 50
OTHERS_GROUP = "(all others)"
SMALL_GROUP = 30
