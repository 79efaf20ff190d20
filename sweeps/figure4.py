"""Paluch et al., Figure 4: the size of the 0.95 credible set, from the same runs as Figure 3."""

from raysim import Chart
from sweeps import figure3

figure4 = figure3.figure3.with_settings(charts=[Chart("css95", **figure3.PANELS, log_y=True, name="figure4")])
