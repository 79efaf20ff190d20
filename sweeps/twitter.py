"""Zheng et al., section 5, on generated data: 100,000 people, 10 subsamples of 10,000, BIC over 3 to 5."""

from raysim import Chart, Sweep, block_recovery

twitter = Sweep(
    block_recovery,
    grid={"cascades": [1, 4], "separation": [7.0, 3.5]},
    fixed={"example": "twitter", "people": 100_000, "anchors": 100, "blocks": (3, 4, 5)},
    realizations=20,
    seed=1,
    charts=[
        Chart("ari", x="cascades", colour="separation"),
        Chart("determined", x="cascades", colour="separation"),
    ],
)
