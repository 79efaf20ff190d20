"""Paluch et al., Figure 3: the locators' precision over the stifling rate."""

from typing import Any

from raysim import BarabasiAlbert, Chart, ErdosRenyi, Sweep, localization

BEST_NEAREST_OBSERVERS = {
    BarabasiAlbert(1000, mean_degree=8): {0.2: 5, 0.5: 15, 0.8: 60},
    ErdosRenyi(1000, mean_degree=8): {0.2: 5, 0.5: 10, 0.8: 60},
}
PANELS: dict[str, Any] = {
    "x": "alpha",
    "colour": "method",
    "rows": "network",
    "columns": "beta",
    "shared_scale": False,
}

figure3 = Sweep(
    localization,
    points=[
        {"network": network, "beta": beta, "nearest_observers": nearest}
        for network, best in BEST_NEAREST_OBSERVERS.items()
        for beta, nearest in best.items()
    ],
    grid={"alpha": [tenths / 10 for tenths in range(11)]},
    fixed={"gamma": 0, "observer_density": 0.1, "methods": ["lptv", "lptv-linear", "gmla", "pearson"]},
    realizations=1000,
    seed=1,
    charts=[Chart("precision", **PANELS, name="figure3")],
)
