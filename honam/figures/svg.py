"""A shape's figure as an image that can stand inside an HTML page."""

import io
import threading
import warnings
from base64 import b64encode

from matplotlib import rc_context

from honam.model.shapes import Shape
from honam.plots import shape_plot

_MATPLOTLIB_LOCK = threading.Lock()  # Matplotlib's settings are global


def shape_data_url(shape: Shape, font_size: int = 10) -> str:
    """As an image, an SVG can run nothing. Its text is left to the browser, which has fonts for every script."""
    svg = io.BytesIO()
    with (
        _MATPLOTLIB_LOCK,
        rc_context({"svg.fonttype": "none", "font.size": font_size}),
        warnings.catch_warnings(action="ignore"),
    ):
        shape_plot(shape).savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
