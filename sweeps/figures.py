"""Paluch et al., Figures 1 to 4. The last two come from the same runs."""

import sweeps.figure1
import sweeps.figure2
import sweeps.figure3
import sweeps.figure4

figure1 = sweeps.figure1.figure1
figure2 = sweeps.figure2.figure2
figure3_4 = sweeps.figure3.figure3.with_settings(
    charts=[*sweeps.figure3.figure3.charts, *sweeps.figure4.figure4.charts]
)
