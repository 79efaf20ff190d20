"""All locators side by side on the points of Figure 3, with `arrival` both told β and not."""

from raysim import Chart, Sweep, localization
from sweeps.figure3 import BEST_NEAREST_OBSERVERS

arrival = Sweep(
    localization,
    points=[
        {"network": network, "beta": beta, "nearest_observers": nearest}
        for network, best in BEST_NEAREST_OBSERVERS.items()
        for beta, nearest in best.items()
    ],
    grid={"alpha": [tenths / 10 for tenths in range(11)]},
    fixed={
        "gamma": 0,
        "observer_density": 0.1,
        "methods": ["lptv", "lptv-linear", "gmla", "pearson", "arrival", "arrival-blind"],
    },
    realizations=1000,
    seed=1,
    charts=[
        Chart(
            "precision", x="alpha", colour="method", rows="network", columns="beta", name="arrival_precision"
        ),
        Chart(
            "css95",
            x="alpha",
            colour="method",
            rows="network",
            columns="beta",
            log_y=True,
            name="arrival_css",
        ),
    ],
)
