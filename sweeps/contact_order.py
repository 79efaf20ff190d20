"""What the order of contacts does to an outbreak: bursts against the same contacts at shuffled times."""

from raysim import BarabasiAlbert, BurstyContacts, Chart, Epidemic, Sweep, outbreak_curves

people = BarabasiAlbert(500, mean_degree=6)

contact_order = Sweep(
    outbreak_curves,
    grid={
        "network": [
            BurstyContacts(people, slots=1000, contacts=40, burstiness=each) for each in (0, 0.4, 0.7)
        ],
        "shuffled": [False, True],
    },
    fixed={"process": Epidemic(rate=0.5, recovery=0.01), "start": 0, "horizon": 600},
    realizations=500,
    seed=1,
    charts=[
        Chart("I", along="time", colour="shuffled", columns="network"),
        Chart("size", x="network", colour="shuffled"),
    ],
)
