"""The guarantees of a sweep, in this process. tests/raysim/cluster holds them on Ray."""

import json
import random

import duckdb
import igraph
import numba
import numpy as np
import pandas as pd
import pytest

from estimators import InputError
from raysim import Chart, Experiment, ExperimentError, Parameter, Quantile, Results, Sweep
from raysim.engine.identity.remaking import Remaker
from raysim.engine.work import scheduler


def trial(rng, *, p, n=10):
    return {"x": rng.binomial(n, p), "u": rng.random()}


def logged(rng, *, p, log):
    with open(log, "a") as file:
        file.write(f"{p}\n")
    return {"u": rng.random()}


def run(folder, experiment=trial, **definition):
    definition = {"grid": {"p": [0.2, 0.7]}, "realizations": 20, "seed": 1} | definition
    return Sweep(experiment, **definition).run(folder, workers=1, progress=False)


def test_rows_and_summary_have_the_documented_columns(tmp_path):
    results = run(tmp_path, grid={"p": [0.7, 0.2]})
    assert results.rows().column_names == ["p", "n", "realization", "x", "u"]
    assert results.rows()["realization"].to_pylist() == [*range(20)] * 2
    summary = results.summary()
    assert list(summary) == ["p", "n", "realizations", "x", "x_low", "x_high", "u", "u_low", "u_high"]
    assert summary["x"].tolist() == results.rows().to_pandas().groupby("p")["x"].mean().tolist()


@pytest.mark.parametrize("shard_rows", [1, 7])
def test_shard_size_changes_no_row_and_no_digit(tmp_path, monkeypatch, shard_rows):
    whole = run(tmp_path / "whole")
    monkeypatch.setattr(scheduler, "MAX_SHARD_ROWS", shard_rows)
    pieces = run(tmp_path / "pieces")
    assert len(list((tmp_path / "pieces" / "rows").iterdir())) >= 40 / shard_rows
    assert pieces.rows().equals(whole.rows())
    assert pieces.summary().equals(whole.summary())


def test_the_generator_depends_on_seed_and_realization_alone(tmp_path):
    def uniform(rng, *, p):
        return {"u": rng.random()}

    first, second = (run(tmp_path / str(seed), uniform, seed=seed).rows()["u"].to_pylist() for seed in (1, 2))
    assert first[:20] == first[20:]
    assert len({*first, *second}) == 40


def test_global_generators_are_seeded_for_the_user_and_then_put_back(tmp_path):
    def careless(rng, *, p):
        edges = igraph.Graph.Erdos_Renyi(40, p).ecount()
        return {"edges": edges, "python": random.random(), "numpy": np.random.random(), "own": rng.random()}  # noqa: NPY002

    first = run(tmp_path / "a", careless).rows()
    random.random(), np.random.random()  # noqa: NPY002
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002
    assert run(tmp_path / "b", careless).rows().equals(first)
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2])  # noqa: NPY002
    assert len({value for name in ("python", "numpy", "own") for value in first[name][:20].to_pylist()}) == 60


def test_a_second_run_computes_only_what_is_new(tmp_path, monkeypatch):
    monkeypatch.setattr(Remaker, "make", lambda *_: None)  # leave out the rows that are made as a test
    log = tmp_path / "calls"
    fixed = {"log": str(log)}
    run(tmp_path / "out", logged, fixed=fixed)
    run(tmp_path / "out", logged, fixed=fixed)
    extended = run(tmp_path / "out", logged, fixed=fixed, grid={"p": [0.2, 0.5, 0.7]}, realizations=30)
    assert sorted(log.read_text().split()) == ["0.2"] * 30 + ["0.5"] * 30 + ["0.7"] * 30
    fresh = run(tmp_path / "fresh", logged, fixed=fixed, grid={"p": [0.7, 0.5, 0.2]}, realizations=30)
    assert extended.rows().equals(fresh.rows())


def test_a_smaller_sweep_sees_its_own_rows_and_the_folder_keeps_all(tmp_path):
    run(tmp_path / "out")
    smaller = {"grid": {"p": [0.7]}, "realizations": 5}
    assert run(tmp_path / "out", **smaller).summary().equals(run(tmp_path / "fresh", **smaller).summary())
    assert len(Results(tmp_path / "out").rows()) == 40


@pytest.mark.parametrize("later", [0.5, "half", None])
def test_pandas_and_duckdb_read_a_folder_whose_columns_had_to_widen(tmp_path, later):
    def echo(rng, *, p):
        return {"same": 1 if p == "half" else p} | ({} if p == 1 else {"extra": 2.5})

    run(tmp_path, echo, grid={"p": [1]})
    results = run(tmp_path, echo, grid={"p": [1, later]})
    expected = results.rows().to_pandas()
    assert len(expected) == 40
    for found in (pd.read_parquet(tmp_path / "rows"), duckdb.read_parquet(f"{tmp_path}/rows/*.parquet").df()):
        found = found.sort_values(["p", "realization"], ignore_index=True)[list(expected)]
        assert found.astype(object).where(found.notna(), None).values.tolist() == [
            list(row.values()) for row in results.rows().to_pylist()
        ]
    assert results.summary()["extra_missing"].sum() == 20


def test_large_integers_are_stored_exactly(tmp_path):
    rows = run(tmp_path, lambda rng, *, p: {"key": 2**62 + 1}).rows()
    assert set(rows["key"].to_pylist()) == {2**62 + 1}


def test_another_seed_or_experiment_is_refused_and_nothing_changes(tmp_path):
    rows = run(tmp_path).rows()
    with pytest.raises(InputError, match="seed 1, not 2"):
        run(tmp_path, seed=2)
    with pytest.raises(InputError, match="experiment trial, not <lambda>"):
        run(tmp_path, lambda rng, *, p: {"x": 1})
    assert Results(tmp_path).rows().equals(rows)


def test_changed_content_of_a_value_is_refused(tmp_path):
    def total(rng, *, p, weights):
        return {"x": weights.sum()}

    weights = np.zeros(5000)
    run(tmp_path, total, fixed={"weights": weights})
    weights[2500] = 1
    with pytest.raises(InputError, match="other content or code for weights"):
        run(tmp_path, total, fixed={"weights": weights})


def test_values_of_one_name_stay_apart(tmp_path):
    functions = [lambda: 1.5, lambda: 2.5]
    results = run(tmp_path, lambda rng, *, f: {"x": f()}, grid={"f": functions})
    assert results.summary()[["f", "x"]].values.tolist() == [["<lambda>", 1.5], ["<lambda> (2)", 2.5]]
    assert results.compare("x", {"f": functions[1]}, {"f": functions[0]})["difference"].tolist() == [1]


def test_a_function_that_fills_its_own_cache_still_resumes(tmp_path):
    cache, other_cache = {}, {}

    def cached(rng, *, p, f):
        return {"x": cache.setdefault(p, p * 2) + f(p)}

    fixed = {"f": lambda p: other_cache.setdefault(p, p * 3)}
    run(tmp_path, cached, fixed=fixed)
    assert len(run(tmp_path, cached, fixed=fixed, realizations=30).rows()) == 60


def test_a_function_that_changes_its_argument_changes_no_other_row(tmp_path):
    def grows(rng, *, p, items, graph):
        items[0].append(p)
        graph.add_vertex()
        return {"x": len(items[0]) + graph.vcount()}

    rows = run(tmp_path, grows, fixed={"items": [[0], lambda: 0], "graph": igraph.Graph.Ring(5)}).rows()
    assert set(rows["x"].to_pylist()) == {8}


def test_compiled_code_draws_the_same_numbers_for_the_same_seed(tmp_path):
    draw = numba.njit(lambda: (np.random.random(), random.random()))  # noqa: NPY002

    def compiled(rng, *, p):
        return dict(zip("ab", draw(), strict=True))

    first, second = (run(tmp_path / name, compiled).rows() for name in "xy")
    assert first.equals(second)
    assert len({*first["a"].to_pylist(), *first["b"].to_pylist()}) == 40


def test_an_output_with_text_in_it_is_not_left_out_silently(tmp_path, caplog):
    run(tmp_path, lambda rng, *, p: {"w": "failed" if p < 0.5 else "fine"}).summary()
    assert "w holds text" in caplog.text


def test_a_measure_cannot_take_a_parameters_column(tmp_path):
    with pytest.raises(InputError, match="column p, which is taken"):
        run(tmp_path, measures=[Quantile("x", 0.5, name="p")]).summary()


@pytest.mark.parametrize("harm", ["truncate", "flip", "copy"])
def test_a_damaged_or_copied_part_is_left_out_and_mended(tmp_path, harm, caplog):
    rows = run(tmp_path).rows()
    part = sorted((tmp_path / "rows").iterdir())[0]
    content = bytearray(part.read_bytes())
    content[40] ^= harm == "flip"
    (part.with_stem("copy") if harm == "copy" else part).write_bytes(
        content[: 50 if harm == "truncate" else None]
    )
    assert (len(Results(tmp_path).rows()) == 40) == (harm == "copy")
    assert "left out" in caplog.text
    assert run(tmp_path).rows().equals(rows)
    assert len(pd.read_parquet(tmp_path / "rows")) == 40


def test_rows_that_two_runs_both_made_count_once(tmp_path):
    run(tmp_path / "a", realizations=13)
    rows = run(tmp_path / "b").rows()
    for part in (tmp_path / "a" / "rows").iterdir():
        part.replace(tmp_path / "b" / "rows" / part.name)
    assert run(tmp_path / "b").rows().equals(rows)
    assert len(pd.read_parquet(tmp_path / "b" / "rows")) == 40


def test_the_manifest_tells_what_made_the_folder(tmp_path):
    run(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["format"], manifest["seed"], manifest["definition"]["realizations"]) == (2, 1, 20)
    assert manifest["versions"][0]["numpy"] == np.__version__
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"format": 3}))
    with pytest.raises(InputError, match="newer raysim"):
        Results(tmp_path)


def test_someone_elses_manifest_is_not_overwritten(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(InputError, match="not raysim's"):
        run(tmp_path)
    assert "my app" in (tmp_path / "manifest.json").read_text()


class Brittle(Experiment):
    name = "brittle"
    parameters = {"p": Parameter(), "powers": Parameter(default=[1, 2], label="power")}  # noqa: RUF012

    def run(self, streams, batch):
        return {"x": [point["p"] ** point["power"] / (streams.realization - point["p"]) for point in batch]}


def test_a_failure_names_its_point_and_keeps_the_rows_before_it(tmp_path):
    with pytest.raises(
        ExperimentError, match=r"(?s)realization 7 of p=7, power=1:.*in run.*ZeroDivisionError"
    ):
        run(tmp_path, Brittle(), grid={"p": [30, 31, 7, 32]})
    assert Results(tmp_path).summary()["realizations"].tolist() == [7] * 8


def test_a_labelled_parameter_extends_by_its_items(tmp_path):
    run(tmp_path, Brittle(), grid={"p": [30]})
    rows = run(tmp_path, Brittle(), grid={"p": [30]}, fixed={"powers": [3, 1]}).rows()
    assert rows["power"].to_pylist() == [1] * 20 + [3] * 20
    assert len(Results(tmp_path).rows()) == 60


def test_points_may_be_a_table_and_one_listed_twice_is_run_once(tmp_path):
    results = run(tmp_path, points=pd.DataFrame({"n": [3, 4, 3]}), grid={"p": [1, 1.0]})
    assert results.summary()[["n", "x", "realizations"]].values.tolist() == [[3, 3, 20], [4, 4, 20]]


def test_a_sweep_may_have_no_parameters(tmp_path):
    results = run(tmp_path, lambda rng: {"x": rng.random()}, grid={})
    assert (len(results.rows()), results.summary()["realizations"].tolist()) == (20, [20])


def test_a_dry_run_counts_what_is_missing_and_writes_nothing(tmp_path):
    sweep = Sweep(trial, grid={"p": [0.2, 0.7]}, realizations=50, seed=1)
    assert (sweep.plan(tmp_path / "out", workers=1).missing_rows, list(tmp_path.iterdir())) == (100, [])
    run(tmp_path / "out")
    plan = sweep.plan(tmp_path / "out", workers=2)
    assert (len(plan.points), plan.rows, plan.missing_rows) == (2, 100, 60)
    assert plan.seconds > 0


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"grid": {"pp": [1]}}, "unknown parameter 'pp' .did you mean 'p'"),
        ({"grid": {"n": [1]}}, "trial needs p"),
        ({"grid": {"p": 0.5}}, "give a list"),
        ({"grid": {"p": []}}, "empty"),
        ({"points": [], "fixed": {"p": 1}}, "points is empty"),
        ({"grid": {"p": [1]}, "fixed": {"p": 1}}, "both grid and fixed"),
        ({"grid": {"p": range(10**15)}}, "at most 1,000,000"),
        ({"grid": {"p": range(2000), "n": range(2000)}}, "4,000,000 points"),
        ({"fixed": {"p": 1}, "realizations": 0}, "realizations is 0"),
        ({"fixed": {"p": 1}, "seed": 1.5}, "seed is 1.5"),
        ({"fixed": {"p": 1}, "charts": [Chart("x", x="q")]}, "unknown parameter 'q'"),
        ({"fixed": {"p": 1}, "measures": Quantile("x", 0.5)}, "measures has the wrong form"),
    ],
)
def test_a_bad_definition_is_refused_at_once(definition, message):
    with pytest.raises(InputError, match=message):
        Sweep(trial, **definition)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (3.0, "return a dict"),
        ({"x": {1: 2}}, "an output is a float"),
        ({"p": 1}, "not a free name"),
        ({}, "return a dict"),
    ],
)
def test_a_bad_row_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, lambda rng, *, p: row)


def test_a_point_that_differs_from_a_stored_one_by_rounding_is_pointed_out(tmp_path, caplog):
    def value(rng, *, p):
        return {"x": p}

    for p, noticed in ((0.1 + 0.2, False), (0.4, False), (0.3, True)):
        Sweep(value, fixed={"p": p}, realizations=1).run(tmp_path, workers=1, progress=False)
        assert ("by rounding alone" in caplog.text) == noticed
