"""Finding the source of an SIR epidemic from one snapshot, as it grows older and fewer nodes are seen."""

from raysim import Chart, Epidemic, Sweep, WattsStrogatz, localization

snapshots = Sweep(
    localization,
    grid={"age": [0.5, 1.0, 2.0], "share_seen": [0.5, 1.0]},
    fixed={
        "network": WattsStrogatz(200, mean_degree=4, rewiring=0.1),
        "process": Epidemic(rate=1.5, recovery=0.5),
        "methods": ["jordan", "rumour-centrality", "netsleuth", "lpsi", "posterior"],
    },
    realizations=200,
    seed=1,
    charts=[Chart("precision", x="age", colour="method", columns="share_seen")],
)
