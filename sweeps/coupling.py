"""Positive coupling and unequal edges: how well the paper's locators still find the source."""

from raysim import BarabasiAlbert, Chart, ErdosRenyi, Sweep, WattsStrogatz, localization

coupling = Sweep(
    localization,
    grid={
        "network": [
            BarabasiAlbert(1000, mean_degree=8),
            ErdosRenyi(1000, mean_degree=8),
            WattsStrogatz(1000, mean_degree=8, rewiring=0.1),
        ],
        "coupling": [0, 0.25, 0.5, 1, 2, 4],
        "beta_heterogeneity": [0, 0.25, 0.5],
    },
    fixed={"beta": 0.5, "alpha": 0.5, "nearest_observers": 15, "methods": ["lptv", "gmla", "pearson"]},
    realizations=2000,
    seed=1,
    charts=[
        Chart("precision", x="coupling", colour="beta_heterogeneity", rows="method", columns="network"),
    ],
)
