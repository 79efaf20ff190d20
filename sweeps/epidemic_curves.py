"""Epidemic curves with 95% bands: the same mean periods give other curves under other laws."""

from scipy import stats

from raysim import Chart, Epidemic, ErdosRenyi, Sweep, outbreak_curves

epidemic_curves = Sweep(
    outbreak_curves,
    grid={"infectious": [stats.expon(scale=5), stats.gamma(4, scale=1.25), 5], "latent": [0, 3]},
    fixed={
        "network": ErdosRenyi(1000, mean_degree=8),
        "process": Epidemic(rate=0.08),
        "sources": 3,
        "horizon": 80,
    },
    realizations=50,
    seed=1,
    charts=[Chart(state, along="time", colour="infectious", columns="latent") for state in ("I", "R")],
)
