"""How many nodes of one outbreak are in each state over time."""

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from estimators.process.outbreak import STATES, Outbreak
from raysim.plots.style import COLOURS, paper_style

_LOOKS = {"S": (COLOURS[0], "--"), "E": (COLOURS[4], ":"), "I": (COLOURS[1], "-"), "R": (COLOURS[2], "-.")}
_MOST_STEPS = 4000
"""More could not be told apart in print."""


def draw_curves(outbreak: Outbreak, *, title: str | None = None) -> Figure:
    """Draw the number of susceptible, exposed, infectious and recovered nodes. Unused states are left out."""
    last = outbreak.until if outbreak.until < np.inf else outbreak.start + 1.02 * (outbreak.duration or 1)
    curves = outbreak.curves()
    if len(curves) > _MOST_STEPS:
        curves = outbreak.curves(np.linspace(outbreak.start, last, _MOST_STEPS))
    else:
        curves.loc[len(curves)] = outbreak.curves([last]).iloc[0]
    with paper_style():
        figure = Figure(figsize=(5.5, 3.4))
        axes = figure.add_subplot(title=title or outbreak.network.name, ylabel="nodes")
        for letter, name in STATES.items():
            if letter in "SI" or curves[letter].any():
                colour, line = _LOOKS[letter]
                axes.step(curves["time"], curves[letter], line, where="post", color=colour, label=name)
        axes.set_ylim(-0.02 * outbreak.network.nodes, 1.02 * outbreak.network.nodes)
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        if outbreak.axis.origin is None:
            axes.set_xlabel("step" if outbreak.in_steps else "time")
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=outbreak.in_steps))
        else:
            zone = outbreak.axis.origin.tz
            axes.xaxis.set_major_locator(locator := AutoDateLocator(zone))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
        figure.legend(loc="outside right center")
    return figure
