"""Paluch et al., Figure 2: GMLA's precision over the number of nearest observers."""

from raysim import BarabasiAlbert, Chart, ErdosRenyi, Sweep, localization

figure2 = Sweep(
    localization,
    grid={
        "network": [BarabasiAlbert(1000, mean_degree=8), ErdosRenyi(1000, mean_degree=8)],
        "beta": [0.2, 0.5, 0.8],
        "nearest_observers": [3, 5, 10, 15, 20, 30, 45, 60, 80, 100],
    },
    fixed={"alpha": 0, "gamma": 0, "observer_density": 0.1, "methods": ["gmla"]},
    realizations=5000,
    seed=1,
    charts=[
        Chart(
            "precision", x="nearest_observers", colour="beta", columns="network", log_x=True, name="figure2"
        )
    ],
)
