"""Zheng et al., section 4: Examples 1 and 2 by the paper's six steps, at other dt, M1 and M2."""

from raysim import Chart, Sweep, block_recovery, edge_recovery

_EXAMPLE1 = {"likelihood": "snapshots"}
_EXAMPLE2 = {"example": "thirds", "people": 200, "blocks": 3, "max_rate": 1, "likelihood": "snapshots"}
_STEPS = {"dt": [0.02, 0.1, 0.5, 1.0], "solver": ["exact", "fast"]}

example1_dt = Sweep(
    edge_recovery,
    grid=_STEPS,
    fixed=_EXAMPLE1 | {"anchors": 20},
    realizations=5,
    seed=1,
    charts=[Chart("rmse", x="dt", colour="solver", log_x=True)],
)
example1_sizes = Sweep(
    edge_recovery,
    grid={"anchors": [20, 50], "pairs": [100, 400, 900]},
    fixed=_EXAMPLE1,
    realizations=5,
    seed=1,
    charts=[Chart("rmse", x="pairs", colour="anchors")],
)
example2_dt = Sweep(
    block_recovery,
    grid=_STEPS,
    fixed=_EXAMPLE2 | {"anchors": 20},
    realizations=20,
    seed=1,
    charts=[Chart("rmse", x="dt", colour="solver", log_x=True)],
)
example2_anchors = Sweep(
    block_recovery,
    grid={"anchors": [10, 20, 50, 100]},
    fixed=_EXAMPLE2,
    realizations=20,
    seed=1,
    charts=[Chart("rmse", x="anchors", log_x=True)],
)
