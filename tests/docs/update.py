"""Rewrites the manual's output blocks and pictures from a real run of its examples. `make docs` runs it."""

import os
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.docs.examples import PAGES, ROOT, run_examples


def update(page, images):
    """Run the page in an empty folder. Each picture that it saves replaces the one of that name in `images`."""
    lines = page.read_text(encoding="utf-8").splitlines()
    with TemporaryDirectory() as folder, chdir(folder):
        outputs = run_examples(page)
        for picture in Path(folder).glob("*.png"):
            if f"images/{picture.name}" in page.read_text(encoding="utf-8"):
                shutil.copyfile(picture, images / picture.name)
    for example, printed in reversed(outputs):  # from the end, so that earlier line numbers stay true
        if example.output_lines:
            lines[example.output_lines] = printed.splitlines()
    page.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main():
    # The examples must not reach the developer's own registry.
    for name in list(os.environ):
        if name.startswith("HONAM_"):
            del os.environ[name]
    for page in PAGES:
        update(page, images=ROOT / "docs/images")


if __name__ == "__main__":
    main()
