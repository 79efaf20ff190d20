import math

from raysim.cluster.demand import MAX_CORES, Demand


def cores_after(*estimates):
    """Of core-minutes left, five seconds apart."""
    demand = Demand()
    for step, minutes in enumerate(estimates):
        demand.estimate(60 * minutes, now=5 * step)
    return demand.cores


def test_a_core_is_asked_for_each_two_minutes_of_work_once_the_estimate_has_held():
    assert cores_after(math.inf, math.inf, 200, 200, 200) == 0
    assert cores_after(math.inf, 200, 200, 200, 200) == 100
    assert cores_after(*[1e9] * 4) == MAX_CORES


def test_a_slow_first_piece_orders_no_machines():
    assert max(cores_after(*[5000, 10, 10, 10, 10, 10, 10, 5000, 5000][:count]) for count in range(10)) == 5


def test_demand_falls_at_once():
    assert cores_after(200, 200, 200, 200, 20) == 10
