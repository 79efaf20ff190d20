"""The look that all figures share, and how they are saved."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers carry it through greyscale.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")


@contextmanager
def paper_style() -> Iterator[None]:
    """Draw and save inside this. It leaves the caller's Matplotlib settings as they were."""
    with matplotlib.rc_context(
        {
            "font.size": 9,
            "axes.titlesize": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "lines.linewidth": 1.3,
            "lines.markersize": 3.5,
            "figure.constrained_layout.use": True,
            "savefig.dpi": 200,
            "pdf.fonttype": 42,  # journals refuse Type 3 fonts
            "text.parse_math": False,  # a user's label with dollar signs stays text
            "text.usetex": False,
        }
    ):
        yield


def images(figure: Figure, formats: Sequence[str] = ("png", "pdf"), **options: Any) -> dict[str, bytes]:
    """The content of the figure's file in each format. `options` are `savefig`'s."""
    contents = {}
    for form in formats:
        figure.savefig(image := io.BytesIO(), format=form, **options)
        figure.set_layout_engine("none")  # the first format's layout serves the others
        contents[form] = image.getvalue()
    return contents
