"""Zheng et al., Example 2: three blocks among 200 people. Table 1, and the number that BIC chooses."""

from raysim import Chart, Sweep, block_recovery, link_table

table1 = Sweep(
    link_table,
    grid={"likelihood": ["tracked", "snapshots"]},
    fixed={"people": 200, "cascades": 1, "anchors": 20, "max_rate": 1},
    realizations=20,
    seed=1,
    charts=[Chart("bias", x="link", colour="likelihood", name="table1")],
)

choice = Sweep(
    block_recovery,
    grid={"people": [200, 2000, 20_000], "cascades": [1, 10]},
    fixed={"example": "thirds", "anchors": 20, "blocks": (1, 2, 3, 4)},
    realizations=20,
    seed=1,
    charts=[Chart("chosen", x="people", colour="cascades", log_x=True, name="choice")],
)
