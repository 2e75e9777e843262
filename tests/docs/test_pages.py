"""The manual's examples run, and print what it says that they print."""

import re
import subprocess

import pytest

from tests.docs.examples import PAGES, run_examples
from tests.docs.update import update

# Not the digits of a name, such as loans@2, which must match exactly.
NUMBER = re.compile(r"(?<![\w@.])[-+]?\d+(?:,\d{3})*(?:\.\d+)?")
# Processors round differently, and training carries the difference forward.
DECIMAL_TOLERANCE = 0.03
WHOLE_NUMBER_RELATIVE_TOLERANCE = 0.1


def assert_same_output(printed, documented):
    assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", documented).split()
    for actual, expected in zip(NUMBER.findall(printed), NUMBER.findall(documented), strict=True):
        tolerance = {"abs": DECIMAL_TOLERANCE} if "." in expected else {"rel": WHOLE_NUMBER_RELATIVE_TOLERANCE}
        assert float(actual.replace(",", "")) == pytest.approx(float(expected.replace(",", "")), **tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(page):
    """After a change that is meant to alter the output, run `make docs`, and read the prose against the result."""
    outputs = run_examples(page)
    assert outputs
    for example, printed in outputs:
        if example.output is not None:
            assert_same_output(printed, example.output)


def test_output_may_differ_by_rounding():
    assert_same_output("loans@1  auroc 0.776  of 2,400", "loans@1 auroc 0.78 of 2,390")


@pytest.mark.parametrize("printed", ["loans@2 0.78 200", "loans@1 0.70 200", "loans@1 0.78 300", "loans@1 0.78"])
def test_any_other_difference_fails(printed):
    with pytest.raises(AssertionError):
        assert_same_output(printed, "loans@1 0.78 200")


def test_a_failing_command_fails_its_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```sh\nfalse\ntrue\n```\n")
    with pytest.raises(subprocess.CalledProcessError):
        run_examples(page)


def test_standard_error_is_shown_only_where_the_page_asks(tmp_path):
    page = tmp_path / "page.md"
    block = "```sh\necho message >&2\necho result\n```\n"
    page.write_text(f"{block}\n<!-- with standard error -->\n{block}")
    assert [printed for _, printed in run_examples(page)] == ["result\n", "message\nresult\n"]


def test_updating_rewrites_only_the_output(tmp_path):
    page = tmp_path / "page.md"
    layout = "<!-- not run: fails -->\n```sh\nfalse\n```\n\n```python\nprint(1)\nprint(2)\n```\n\n```text\n{}```\nEnd\n"
    page.write_text(layout.format("stale\n"))
    update(page, images=tmp_path)
    assert page.read_text() == layout.format("1\n2\n")
