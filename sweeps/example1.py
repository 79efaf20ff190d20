"""Zheng et al., Example 1: an edge function from 100 cascades of 200 people, under each penalty."""

from raysim import Chart, Sweep, edge_recovery

example1 = Sweep(
    edge_recovery,
    points=[{"likelihood": "tracked"}, {"likelihood": "snapshots", "anchors": 20}],
    grid={"penalty": ["trend", "mean", "l2"]},
    fixed={"people": 200, "cascades": 100, "pairs": 400},
    realizations=20,
    seed=1,
    charts=[Chart("rmse", x="penalty", colour="likelihood", name="example1")],
)
