"""Runs the `sh` and `python` blocks of a Markdown page, in order, in the working folder.

A `text` block that directly follows one is its standard output. A block after `<!-- not run: WHY -->` is skipped,
and one after `<!-- with standard error -->` shows both streams, as a terminal does.
"""

import io
import os
import re
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from markdown_it import MarkdownIt

from tests.support.servers import free_port, serving

ROOT = Path(__file__).parents[2]
MANUAL_PAGES = (
    "tutorial",
    "explanations",
    "reasons",
    "recourse",
    "edits",
    "choosing",
    "values",
    "formulas",
    "review",
    "performance",
    "remote",
    "approvals",
    "rollouts",
    "time-to-event",
    "pricing",
)
PAGES = [ROOT / "README.md", *(ROOT / f"docs/{name}.md" for name in MANUAL_PAGES)]
DOCUMENTED_ADDRESS = "127.0.0.1:8000"
COMMAND_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Example:
    language: str
    code: str
    line: int
    output: str | None
    """What the page says that it prints, if it says."""
    output_lines: slice | None
    """Where that stands among the page's lines."""
    shows_standard_error: bool


def read_examples(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    examples = []
    for before, token, after in zip([None, *tokens[:-1]], tokens, [*tokens[1:], None], strict=True):
        is_code = token.type == "fence" and token.info in ("sh", "python")
        is_skipped = before is not None and before.content.startswith("<!-- not run:")
        if not is_code or is_skipped:
            continue
        output = output_lines = None
        if after is not None and after.type == "fence" and after.info == "text":
            output = after.content
            output_lines = slice(after.map[0] + 1, after.map[1] - 1)
        shows_standard_error = before is not None and before.content.startswith("<!-- with standard error -->")
        examples.append(
            Example(
                language=token.info,
                code=token.content,
                line=token.map[0] + 1,
                output=output,
                output_lines=output_lines,
                shows_standard_error=shows_standard_error,
            )
        )
    return examples


def run_examples(page):
    """Each of the page's examples, with what it printed.

    Python blocks share their variables. A block that is only `honam serve` starts a server that lasts to the end of
    the page, on a free port that replaces the documented one.
    """
    port = free_port()
    variables = {}
    outputs = []
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # as if the venv were activated
    with ExitStack() as stack, patch.dict(os.environ, PATH=path):
        for example in read_examples(page):
            code = example.code.replace(DOCUMENTED_ADDRESS, f"127.0.0.1:{port}")
            if example.language == "python":
                printed = _run_python(code, variables, name=f"{page.name}, line {example.line}")
            elif re.fullmatch(r"honam serve\s*(#.*)?", code.strip()):
                stack.enter_context(serving(command=("honam", "serve"), port=port))
                printed = ""
            else:
                printed = _run_shell(code, example.shows_standard_error)
            outputs.append((example, printed))
    return outputs


def _run_python(code, variables, name):
    with redirect_stdout(io.StringIO()) as printed:
        exec(compile(code, name, "exec"), variables)
    return printed.getvalue()


def _run_shell(code, shows_standard_error):
    command = ["bash", "-e", "-o", "pipefail", "-c", code]
    return subprocess.check_output(
        command,
        stderr=subprocess.STDOUT if shows_standard_error else None,
        env=os.environ | {"TQDM_DISABLE": "1"},  # a progress bar differs from run to run
        encoding="utf-8",
        timeout=COMMAND_TIMEOUT_SECONDS,
    )
