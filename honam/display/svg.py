"""A shape as a Matplotlib figure, and as an image that can stand inside an HTML page."""

import io
import threading
import warnings
from base64 import b64encode
from html import escape

from matplotlib import rc_context
from matplotlib.figure import Figure

from honam.display.charts import interaction_chart, main_effect_chart
from honam.display.html_tables import MAX_CHARACTERS, section
from honam.display.interactions import interaction_figure
from honam.display.main_effects import main_effect_figure
from honam.display.shape_values import ShapeValues

_MATPLOTLIB_LOCK = threading.Lock()  # Matplotlib's settings are global


def shape_figure(shape: ShapeValues) -> Figure:
    if len(shape.axes) == 1:
        return main_effect_figure(main_effect_chart(shape))
    return interaction_figure(interaction_chart(shape))


def shape_data_url(shape: ShapeValues, font_size: int = 10) -> str:
    """As an image, an SVG can run nothing. Its text is left to the browser, which has fonts for every script."""
    svg = io.BytesIO()
    with (
        _MATPLOTLIB_LOCK,
        rc_context({"svg.fonttype": "none", "svg.hashsalt": "honam", "font.size": font_size}),
        warnings.catch_warnings(action="ignore"),
    ):
        shape_figure(shape).savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def shape_html(shape: ShapeValues) -> str:
    name = " × ".join(axis.feature for axis in shape.axes)
    if shape.scale == "logit":
        name += f", for the class {shape.explained_class}"
    description = escape(f"The effect of {name[:MAX_CHARACTERS]} on the score")
    return section(name, f'<img alt="{description}" style="max-width:100%" src="{shape_data_url(shape)}"/>')
