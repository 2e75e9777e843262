"""Sphinx's settings for `make site`. The source is the repository's root, so a link means what it does on GitHub."""

import logging
import re
from pathlib import Path

import honam

project = "HONAM"
release = honam.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs", "docs/*.md"]
exclude_patterns = [".*", "site"]
myst_heading_anchors = 4
smartquotes = False  # or a flag's two hyphens become a dash

default_role = "literal"  # docstrings quote code as Markdown does
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_numpy_docstring = False
napoleon_use_ivar = True
add_module_names = False
python_use_unqualified_type_names = True
maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"HONAM {release}"
html_copy_source = False
html_show_copyright = False

# The theme's highlighter turns on every library's INFO messages.
logging.getLogger("alembic").setLevel(logging.WARNING)

PAGE_LINK = re.compile(r"\]\(([\w/-]+)\.md\)")


def add_navigation(app, page, source):
    """The sidebar follows the README's table of pages. A page that the table lacks fails the build."""
    if page == root_doc:
        pages = PAGE_LINK.findall(source[0].partition("\n## Manual\n")[2])
        toctree = "\n".join(["```{toctree}", ":hidden:", *pages, "```"])
        source[0] += f"\n{toctree}\n"


def skip_scikit_learn(app, kind, name, member, skip, options):
    """Its own manual covers what an estimator inherits from it."""
    return (getattr(member, "__module__", None) or "").startswith("sklearn.") or None


def mend_signature(app, kind, name, member, options, signature, returns):
    """A dataclass shows a default factory as `<factory>`, which is not Python, so Sphinx could not lay it out."""
    return signature and signature.replace("<factory>", "..."), returns


def write_index(app, error):
    """A web server looks for index.html."""
    if error is None:
        site = Path(app.outdir)
        (site / "index.html").write_bytes((site / f"{root_doc}.html").read_bytes())


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", skip_scikit_learn)
    app.connect("autodoc-process-signature", mend_signature)
    app.connect("build-finished", write_index)
