"""Whatever a study is written like, Ray's workers give the rows of one process, or the run is refused."""

import decimal
import math
import os
import random
import subprocess
import sys
import time
import warnings

import igraph
import mpmath
import numpy as np
import pytest
import ray
from scipy import stats

from estimators import InputError
from raysim import BarabasiAlbert, Experiment, ExperimentError, Parameter, localization
from raysim.cluster import shipping

pytestmark = pytest.mark.usefixtures("ray_session")


@pytest.fixture
def both(run):
    """The rows on Ray, once they have been found equal to those of this process."""

    def both(experiment, **definition):
        rows = run(experiment, "ray", workers=None, **definition).rows()
        assert rows.equals(run(experiment, "here", **definition).rows())
        return rows.to_pandas()

    return both


def test_a_distribution_as_a_parameter_draws_anew_for_each_realization(both):
    rows = both(
        lambda rng, *, delay: {"x": delay.rvs()}, grid={"delay": [stats.expon(scale=2)]}, realizations=1000
    )
    assert rows["x"].nunique() == 1000
    assert rows["x"].mean() == pytest.approx(2, abs=0.2)
    assert set(rows["delay"]) == {"expon(scale=2)"}


def test_scipys_new_normal_keeps_its_parameters(both):
    rows = both(lambda rng, law: {"x": law.sample(rng=rng)}, fixed={"law": stats.Normal(mu=50, sigma=2)})
    assert rows["x"].mean() == pytest.approx(50, abs=2)


@pytest.mark.parametrize(
    ("setting", "draw"),
    [
        ("from random import random", "random()"),
        ("from random import gauss", "gauss(0, 1)"),
        ("from numpy.random import normal", "normal()"),
        ("from scipy import stats\nLAW = stats.gamma(2)", "LAW.rvs()"),
        ("from scipy.stats import expon", "expon.rvs()"),
        ("import functools, random\nDRAWS = {'u': functools.partial(random.uniform, 0, 1)}", "DRAWS['u']()"),
        ("import pandas as pd\nTABLE = pd.Series(range(10**5))", "TABLE.sample(3).std()"),
        ("import numpy as np\nOWN = np.random.RandomState()", "OWN.seed(rng.integers(2**32)) or OWN.rand()"),
    ],
)
def test_no_two_realizations_share_a_draw(both, project, setting, draw):
    script = project(f"{setting}\ndef trial(rng):\n    return {{'x': {draw}}}")
    assert both(script.trial, realizations=300)["x"].nunique() == 300


def test_a_placement_may_use_a_function_of_random(both, project):
    script = project(
        "from random import sample\ndef some(rng, network, count): return sample(range(network.nodes), count)"
    )
    fixed = {"network": BarabasiAlbert(60, 4), "beta": 0.5, "placement": script.some, "methods": ["pearson"]}
    assert both(localization, fixed=fixed, realizations=100)["rank"].nunique() > 5


class Careless(Experiment):
    name = "careless"
    parameters = {"p": Parameter()}  # noqa: RUF012

    def run(self, streams, batch):
        return {"x": [np.random.random() + random.random() for _ in batch]}  # noqa: NPY002


def test_a_batch_that_draws_from_global_generators_does_not_depend_on_its_other_points(both, run):
    rows = both(Careless(), grid={"p": [1, 2, 3]})
    assert rows["x"].tolist() == run(Careless(), grid={"p": [3]}).rows()["x"].to_pylist() * 3
    assert rows["x"].nunique() == 20


def test_a_batch_that_draws_from_them_only_now_and_then_is_seeded_too(both):
    class Rarely(Careless):
        def run(self, streams, batch):
            return super().run(streams, batch) if streams.realization % 7 == 6 else {"x": [0.0] * len(batch)}

    assert both(Rarely(), grid={"p": [1, 2]}, realizations=70)["x"].nunique() == 11


def test_a_generator_that_the_script_gave_to_igraph_is_not_used(both):
    igraph.set_random_number_generator(random.Random(1))
    assert both(lambda rng: {"x": igraph.Graph.Erdos_Renyi(40, 0.5).ecount()})["x"].nunique() > 5


def test_a_library_that_is_first_imported_within_a_row_is_seeded_for_that_row(tmp_path):
    (tmp_path / "late.py").write_text(
        "import numba, numpy as np\ndraw = numba.njit(lambda: np.random.random())"
    )
    (tmp_path / "study.py").write_text(
        "import importlib\nfrom raysim import Sweep\n"
        "sweep = Sweep(lambda rng: {'x': importlib.import_module('late').draw()}, realizations=2)\n"
        "first, second = (sweep.run(out, workers=1, progress=False).rows() for out in 'ab')\n"
        "assert first.equals(second)"
    )
    subprocess.run([sys.executable, "study.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("workers", [1, None])
@pytest.mark.parametrize(
    ("setting", "draw", "name"),
    [
        ("RNG = np.random.default_rng(1)", "RNG.random()", "RNG"),
        ("RNG = random.Random(1)", "RNG.random() < 2", "RNG"),
        ("normal = np.random.RandomState(1).normal", "normal()", "normal"),
        ("LAW = stats.norm()\nLAW.random_state = 5", "LAW.rvs()", "LAW"),
        ("SEEDS = np.random.SeedSequence(1)", "np.random.default_rng(SEEDS.spawn(1)[0]).random()", "SEEDS"),
        ("RNG = np.random.default_rng(1)", "RNG.random() if rng.random() < 0.1 else 0", "RNG"),
        ("SEEDS = iter(range(10**6))", "np.random.default_rng(next(SEEDS)).random()", "SEEDS"),
    ],
)
def test_a_generator_that_carries_state_is_refused_by_name(
    run, project, tmp_path, workers, setting, draw, name
):
    imports = "import random\nimport numpy as np\nfrom scipy import stats"
    script = project(f"{imports}\n{setting}\ndef trial(rng):\n    return {{'x': {draw}}}")
    with pytest.raises(InputError, match=f"the value {name} "):
        run(script.trial, workers=workers, realizations=100, on_error="record")
    assert not list(tmp_path.glob("out/rows/*"))


@pytest.mark.parametrize("workers", [1, None])
def test_a_generator_among_the_parameters_is_refused_only_if_it_is_drawn_from(run, workers):
    fixed = {"options": {"own": np.random.default_rng(0)}}
    assert len(run(lambda rng, options: {"x": len(options)}, "a", workers=workers, fixed=fixed).rows()) == 20
    with pytest.raises(InputError, match="the points Sobol holds a random generator"):
        run(lambda rng, points: {"x": points.random()}, workers=workers, fixed={"points": stats.qmc.Sobol(1)})
    with pytest.raises(InputError, match=r"the options .* holds a random generator"):
        run(lambda rng, options: {"x": options["own"].random()}, "b", workers=workers, fixed=fixed)


@pytest.mark.parametrize(
    "reach", ["import config", "config = __import__('importlib').import_module('config')"]
)
def test_what_a_script_sets_in_a_module_holds_on_workers(both, project, reach):
    script = project(
        "import config, helper\nconfig.N = 5000\nconfig.SIZES['a'] = 2\ndef trial(rng): return helper.row()",
        config="N = 100\nSIZES = {'a': 1}",
        helper=f"def row():\n    {reach}\n    return {{'n': config.N * config.SIZES['a']}}",
    )
    assert set(both(script.trial)["n"]) == {10000}


def test_the_precision_of_mpmath_and_decimal_holds_on_workers(both):
    def trial(rng):
        return {"mp": str(mpmath.mpf(1) / 3), "decimal": str(decimal.Decimal(1) / 3)}

    with mpmath.workdps(40), decimal.localcontext(prec=5):
        rows = both(trial)
    assert (len(rows["mp"][0]), rows["decimal"][0]) == (42, "0.33333")


def test_floating_point_errors_and_warnings_raise_on_workers_if_they_would_here(run):
    with np.errstate(all="raise"), pytest.raises(ExperimentError, match="FloatingPointError"):
        run(lambda rng: {"x": np.float64(1) / 0}, "a", workers=None)
    with warnings.catch_warnings(action="error"), pytest.raises(ExperimentError, match="UserWarning: odd"):
        run(lambda rng: {"x": warnings.warn("odd", stacklevel=1)}, "b", workers=None)


def test_any_other_difference_on_workers_is_refused_even_at_one_point(run, tmp_path, monkeypatch):
    monkeypatch.setattr(math, "tau", 6.0)
    with pytest.raises(InputError, match=r"something else .* of p=9 gives x = 6\.0 here and 6\.28"):
        run(
            lambda rng, p: {"x": math.tau if p == 9 else 0.0},
            workers=None,
            grid={"p": range(10)},
            realizations=5000,
        )
    assert not list(tmp_path.glob("out/rows/*"))


def test_outputs_that_cannot_repeat_are_not_taken_for_such_a_difference(run, caplog):
    def trial(rng):
        order = "".join(set("abcdefgh"))
        return {"x": rng.random(), "when": time.perf_counter(), "pid": os.getpid(), "order": order}

    results = run(trial, workers=None)
    assert sorted(results.manifest.unrepeatable) == ["order", "pid", "when"]
    assert len(run(trial, workers=None, realizations=30).rows()) == 30
    assert caplog.text.count("each time that a row is made") == 1


def test_a_global_scratch_array_can_be_written_and_does_not_block_a_resume(both, run, project):
    text = (
        "import os\nimport numpy as np\nSCRATCH = np.frombuffer(bytearray(os.urandom(80000)))\n"
        "def trial(rng):\n    return {'x': rng.random(out=SCRATCH).sum()}"
    )
    assert both(project(text).trial)["x"].nunique() == 20
    assert len(run(project(text).trial, "ray", workers=None, realizations=30).rows()) == 30


def test_arrays_past_the_limit_are_shared_and_not_copied(run, monkeypatch):
    monkeypatch.setattr(shipping, "COPIED_BYTES", 1000)
    large = np.zeros(5000)
    rows = run(lambda rng: {"x": large.flags.writeable}, workers=None, unrepeatable=["x"]).rows()
    assert not any(rows["x"].to_pylist())


def test_a_global_archive_of_arrays_is_read_on_workers(both, run, project):
    text = "import numpy as np\nZ = np.load('z.npz')\ndef trial(rng): return {'x': Z['a'].sum()}"
    np.savez("z.npz", a=np.arange(4))
    assert set(both(project(text).trial)["x"]) == {6}
    np.savez("z.npz", a=np.arange(5))
    with pytest.raises(InputError, match="the value Z has changed"):
        run(project(text).trial, "here")


def test_a_function_may_use_a_multiprocessing_pool(both, project):
    script = project(
        "import multiprocessing\nSCALE = 3\ndef scaled(x): return SCALE * x\n"
        "def trial(rng):\n    with multiprocessing.Pool(2) as pool:\n"
        "        return {'x': sum(pool.map(scaled, [1, 2]))}"
    )
    assert set(both(script.trial, realizations=30)["x"]) == {9}


@pytest.mark.parametrize("workers", [1, None])
def test_prints_and_warnings_are_shown_once_and_counted(run, capsys, caplog, workers):
    def trial(rng, p):
        print("at", p)
        print("aside", file=sys.stderr)
        warnings.warn("did not converge", RuntimeWarning, stacklevel=1)
        return {"x": p}

    with pytest.warns(RuntimeWarning, match="did not converge") as heard:
        run(trial, workers=workers, grid={"p": [1, 2]})
    printed = capsys.readouterr()
    assert (sorted(printed.out.splitlines()), printed.err, len(heard)) == (["at 1", "at 2"], "aside\n", 1)
    assert "RuntimeWarning 40 times: did not converge" in caplog.text
    assert "Printed 20 times: at 2" in caplog.text


def test_what_another_program_writes_on_a_worker_is_shown_too(run, capsys):
    run(lambda rng: {"x": os.system("echo from the shell")}, workers=None, realizations=3)
    assert capsys.readouterr().out == "from the shell\n"


def test_cpus_and_memory_are_reserved_for_each_realization(run):
    def trial(rng):
        return (
            ray.get_runtime_context().get_assigned_resources() if "RAY_JOB_ID" in os.environ else {"CPU": 0}
        )

    rows = run(trial, workers=None, cpus=2, memory=1e8, realizations=2, unrepeatable=["CPU", "memory"]).rows()
    assert rows.select(["CPU", "memory"]).to_pylist() == [{"CPU": 2, "memory": 1e8}] * 2
