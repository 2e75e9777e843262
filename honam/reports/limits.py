"""How every report groups people."""

MOST_NUMBERS = 12  # a column with more distinct numbers is an amount, and is cut into bands
BANDS = 4
MOST_GROUPS = 50
OTHERS = "(all others)"
