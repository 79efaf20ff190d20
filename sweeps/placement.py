"""Where observers do most good, with exact reports and with reports that are mistimed or missed."""

from raysim import BarabasiAlbert, Chart, RandomGeometric, StochasticBlock, Sweep, WattsStrogatz, localization

placement = Sweep(
    localization,
    grid={
        "network": [
            BarabasiAlbert(500, mean_degree=8),
            WattsStrogatz(500, mean_degree=8, rewiring=0.1),
            StochasticBlock.planted(500, mean_degree=8, blocks=5, mixing=0.1),
            RandomGeometric(500, mean_degree=8),
        ],
        "placement": ["random", "degree", "betweenness", "coverage", "k-median"],
        "timing_noise": [0, 0.5, 1, 2],
        "missed_reports": [0, 0.5],
    },
    fixed={"beta": 0.5, "observer_density": 0.1, "methods": ["pearson"]},
    realizations=2000,
    seed=1,
    charts=[
        Chart("precision", x="timing_noise", colour="placement", rows="missed_reports", columns="network")
    ],
)
