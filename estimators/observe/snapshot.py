"""The states in which nodes were found."""

import math
from typing import NamedTuple

import numpy as np

SUSCEPTIBLE, EXPOSED, INFECTIOUS, RECOVERED = 1, 2, 4, 8
HEARD = EXPOSED | INFECTIOUS | RECOVERED


class Tests(NamedTuple):
    """One snapshot as locators take it. A node may have been tested several times, or never."""

    nodes: np.ndarray
    """The node index of each test."""
    states: np.ndarray
    """uint8: the states that each result allows, as a sum of the constants above."""
    times: np.ndarray
    """In steps since the latest test, so 0 or less."""
    age: float = math.nan
    """Steps from the start of the outbreak to the latest test. NaN if it is unknown."""
    moment: float = math.nan
    """On timed contacts, the latest test's time on the clock of the record."""
    false_positives: float = 0.0
    """The chance that a node which was never reached is reported as reached."""
    false_negatives: float = 0.0
    """The chance that a node which was reached is reported as susceptible."""

    def heard(self, nodes: int) -> np.ndarray:
        """(nodes,): whether some test found each node reached."""
        found = np.zeros(nodes, bool)
        found[self.nodes[self.states & SUSCEPTIBLE == 0]] = True
        return found
