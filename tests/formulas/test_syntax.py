import random
from contextlib import suppress

import pytest

from honam.errors import InputError
from honam.formulas.syntax import MAX_CHARACTERS, MAX_DEPTH, Formula, Name, name_text
from tests.support.formulas import EFFORT, random_formulas

PIECES = [*"()+-*/,` .e1\n'\"[]_=;#\\é\0", "a", "min(", "month(", "log(", "1e999", "``", "__import__", "lambda"]


@pytest.mark.parametrize(
    ("text", "cause", "marked"),
    [
        ("payment / ", "expected a number, a column or a function, got the end", ""),
        ("loan amount / 2", "goes in backquotes", "amount"),
        ("(a + b", "got the end", ""),
        ("a ** 2", "got '*'", "*"),
        ("a ^ 2", "got '^'", "^"),
        ("1,5 * a", "got ','", ","),
        ("month_between(a, b)", "Did you mean 'months_between'", "month_between"),
        ("log(a, 10)", "log takes 1 value(s), and has 2", "log"),
        ("max(a)", "max takes 2 or more", "max"),
        ("month(a + 1)", "a date belongs here", "+"),
        ("month(a) + a", "both as a date and as a number", "a"),
        ("1 + 2", "it reads no column", "+"),
        ("a * 1e999", "too large", "1e999"),
        ("__import__('os').system('true')", "there is no function '__import__'", "__import__"),
        ("a.__class__", "got '.'", "."),
    ],
)
def test_an_error_names_the_cause_and_points_to_it(text, cause, marked):
    with pytest.raises(InputError) as refusal:
        Formula("x", text)
    message, shown, marks = refusal.value.message.splitlines()
    assert cause in message
    assert (refusal.value.code, shown) == ("invalid_formula", f"  {text}")
    assert shown[marks.index("^") : len(marks)] == marked


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "(" * depth + "a" + ")" * depth,
        lambda depth: "-" * depth + "a",
        lambda depth: "abs(" * depth + "a" + ")" * depth,
        lambda depth: "a" + "+1" * depth,
        lambda depth: "min(a" + ",1" * depth + ")",
    ],
)
def test_depth_has_a_limit(nested):
    assert Formula("x", nested(MAX_DEPTH)).inputs == ("a",)
    for depth in (MAX_DEPTH + 1, 190):
        with pytest.raises(InputError, match=f"limit of {MAX_DEPTH}"):
            Formula("x", nested(depth))


def test_length_has_a_limit():
    assert Formula("x", "a".ljust(MAX_CHARACTERS)).inputs == ("a",)
    with pytest.raises(InputError, match="past the limit of 1,000"):
        Formula("x", "(" * 10**7)


@pytest.mark.fuzz
def test_any_text_is_a_formula_or_is_refused_as_input():
    rng, parsed = random.Random(0), 0
    for drawn in random_formulas(0, 1000 * EFFORT):
        start = rng.randrange(len(drawn.text))
        damaged = drawn.text[:start] + rng.choice(PIECES) + drawn.text[start + rng.randrange(3) :]
        for text in (damaged, "".join(rng.choices(PIECES, k=rng.randrange(12)))):
            with suppress(InputError):
                parsed += bool(Formula("x", text).inputs)
    assert 100 * EFFORT < parsed < 1000 * EFFORT


@pytest.mark.fuzz
def test_any_name_can_be_written_and_put_in_place_of_another():
    rng = random.Random(0)
    for drawn in random_formulas(1, 300 * EFFORT):
        name = "".join(rng.choices(PIECES, k=rng.randint(1, 4)))
        assert Formula("x", name_text(name)).tree == Name(name, None)
        formula = Formula("x", drawn.text)
        others = {own: f"{name}{place}" for place, own in enumerate(formula.inputs)}
        respelt = formula.respelt(others)
        assert respelt.inputs == tuple(others.values())
        assert respelt.respelt({other: own for own, other in others.items()}).tree == formula.tree
