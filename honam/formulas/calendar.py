"""The Gregorian calendar in plain arithmetic, since databases disagree on months and ONNX has no dates.

A moment is its whole seconds since 1970, in UTC. Years are counted from March, which puts each leap day at a year's
end. Any five months from then have 153 days, any four years 1,461, and any four centuries 146,097.
"""

from honam.formulas.arithmetic import Value

MINUTE, HOUR, DAY = 60, 3600, 86_400
MONTH = 32 * DAY  # on a scale that gives every month the same room
DAYS_BEFORE_1970 = 719_468  # from 1 March of the year 0


def days_between(start: Value, end: Value) -> Value:
    return _completed(end - start, DAY)


def months_between(start: Value, end: Value) -> Value:
    return _completed(_on_month_scale(end) - _on_month_scale(start), MONTH)


def years_between(start: Value, end: Value) -> Value:
    return _completed(_on_month_scale(end) - _on_month_scale(start), 12 * MONTH)


def month(moment: Value) -> Value:
    return (_on_month_scale(moment) // MONTH + 2) % 12 + 1


def weekday(moment: Value) -> Value:
    """Monday is 1. The first day of 1970 was a Thursday."""
    return (moment // DAY + 3) % 7 + 1


def hour(moment: Value) -> Value:
    return moment // HOUR % 24


def midnight(year: Value, month: Value, day: Value) -> tuple[Value, Value]:
    """The moment at which a date starts, and the days left in its month, which are negative for 30 February."""
    months = (year * 12 + month - 3).reused()
    days = (_days_before(months) + day - 1).reused()
    return (days - DAYS_BEFORE_1970) * DAY, _days_before(months + 1) - days - 1


def _days_before(months: Value) -> Value:
    year = (months // 12).reused()
    return year * 365 + year // 4 - year // 100 + year // 400 + ((months - year * 12) * 153 + 2) // 5


def _on_month_scale(moment: Value) -> Value:
    """`MONTH` for each month since March of the year 0, plus the seconds since its own month began."""
    moment = moment.reused()
    days = (moment // DAY + DAYS_BEFORE_1970).reused()
    century = ((days * 4 + 3) // 146_097).reused()
    day_of_century = (days - century * 146_097 // 4).reused()
    year = ((day_of_century * 4 + 3) // 1461).reused()
    day_of_year = (day_of_century - year * 1461 // 4).reused()
    month = ((day_of_year * 5 + 2) // 153).reused()
    day = day_of_year - (month * 153 + 2) // 5
    return ((century * 100 + year) * 12 + month) * MONTH + day * DAY + moment % DAY


def _completed(span: Value, unit: int) -> Value:
    """The whole units in a span, which are negative if it runs backwards."""
    span = span.reused()
    return span.apply("max", 0) // unit - (span * -1).apply("max", 0) // unit
