"""Write the simulated files that the manual's examples read: python examples/make.py"""

from pathlib import Path

import numpy as np
import pandas as pd

from raysim import BarabasiAlbert, BurstyContacts, Epidemic, read_contacts, simulate
from raysim.spreading.hidden_examples import twitter_example

HERE = Path(__file__).parent

# A rumour that starts at node 120, with β = 0.5 and α = 0.2. Every fifth node is an observer.
network = BarabasiAlbert(300, mean_degree=6).draw(1)
np.savetxt(HERE / "network.txt", np.column_stack(network.edge_list()[:2]), fmt="%d")
times = simulate(network, beta=0.5, alpha=0.2, source=120, seed=2).arrivals(network.labels[2::5])
pd.Series(times, dtype="Int64", name="time").rename_axis("node").to_csv(HERE / "arrivals.csv")

# An epidemic from node 57 of the same network, seen at age 1.5. One node in ten was not tested.
states = simulate(network, Epidemic(rate=0.5, recovery=0.5), source=57, until=1.5, seed=1).states(1.5)
tested = pd.Series(states, name="state").rename_axis("node").sample(frac=0.9, random_state=1).sort_index()
tested.to_csv(HERE / "snapshot.csv")

# Sixty people who meet in bursts, in slots of 20 seconds.
slots = (
    BurstyContacts(BarabasiAlbert(60, mean_degree=4), slots=1440, contacts=12, burstiness=0.4).draw(1).table()
)
record = pd.DataFrame({"t": (20 * slots["start"]).astype(int), "i": slots["i"], "j": slots["j"]})
record.to_csv(HERE / "contacts.csv", index=False)

# Who among them had been reached after two hours, by an epidemic that node 9 brought in at time 1000.
office = simulate(read_contacts(HERE / "contacts.csv", duration=20), rate=0.05, source=9, start=1000, seed=3)
reached = pd.Series(office.states(7200), name="state").map({"S": "no", "I": "yes"})
reached.rename_axis("node").to_csv(HERE / "office.csv")

# Four stories that pass among four hidden groups of people.
people = twitter_example(np.random.default_rng(1), people=3000)
features = pd.DataFrame(people.features[:, :3].round(3), columns=["lat", "lon", "followers"])
stories = pd.DataFrame(np.ceil(people.times), columns=["story1", "story2", "story3", "story4"], dtype="Int64")
features.join(stories).to_csv(HERE / "people.csv", index=False)
