"""All locators side by side on the points of Figure 3, with `arrival` both told β and not."""

from raysim import Chart, Sweep, localization
from sweeps import figure3

arrival = Sweep(
    localization,
    points=figure3.figure3.points,
    grid=figure3.figure3.grid,
    fixed={"methods": ["lptv", "lptv-linear", "gmla", "pearson", "arrival", "arrival-blind"]},
    realizations=1000,
    seed=1,
    charts=[
        Chart("precision", **figure3.PANELS, name="arrival_precision"),
        Chart("css95", **figure3.PANELS, log_y=True, name="arrival_css"),
    ],
)
