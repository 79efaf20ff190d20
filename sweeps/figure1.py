"""Paluch et al., Figure 1: the final size of a rumour over the spreading and stifling rates."""

from raysim import BarabasiAlbert, Chart, ErdosRenyi, Sweep, rumour_size

figure1 = Sweep(
    rumour_size,
    grid={
        "network": [BarabasiAlbert(1000, mean_degree=6), ErdosRenyi(1000, mean_degree=6)],
        "beta": [tenths / 10 for tenths in range(1, 11)],
        "alpha": [0, 0.25, 0.5, 0.75, 1],
    },
    fixed={"gamma": 0.5},
    realizations=5000,
    seed=1,
    charts=[Chart("size", x="beta", colour="alpha", columns="network", name="figure1")],
)
