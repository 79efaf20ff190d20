import io

import numpy as np
import pytest

from raysim import Chart, Sweep, sobol
from raysim.plots.style import paper_style
from raysim.plots.sweep import figures_of


def plane(rng, *, a=0.0, b=0.0, c=0, d=0, e=0, kind="plain"):
    return {"z": a + 10 * b + rng.random()}


def draw(folder, *charts, **definition):
    results = Sweep(plane, realizations=3, **definition).run(folder, workers=1, progress=False)
    with paper_style():
        figures = dict(figures_of(results, charts))
        for figure in figures.values():
            figure.savefig(io.BytesIO(), format="png", dpi=30)
    return results.summary(), figures


def drawn_values(figures):
    return sorted(
        y for figure in figures.values() for ax in figure.axes for line in ax.lines for y in line.get_ydata()
    )


@pytest.mark.parametrize(
    "grid",
    [
        {},
        {"a": [1, 2, 3]},
        {"kind": ["x", "y", None]},
        {"a": [1, 2, float("inf")], "c": [True, False]},
        {"a": [1, 2, 3], "b": [1, 2], "c": [1, 2], "d": [1, 2], "e": [1, 2]},
    ],
    ids=str,
)
def test_every_point_is_drawn_once(tmp_path, grid):
    summary, figures = draw(tmp_path, grid=grid)
    assert drawn_values(figures) == sorted(summary["z"])


def test_a_band_is_the_interval_and_the_axes_are_labelled(tmp_path):
    summary, figures = draw(tmp_path, grid={"a": [1, 2, 3]})
    (ax,) = figures["z"].axes
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*summary["z_low"], *summary["z_high"]}
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "z")


def test_two_fine_parameters_make_a_heat_map(tmp_path):
    summary, figures = draw(tmp_path, grid={"a": range(12), "b": range(9)})
    cells = figures["z"].axes[0].collections[0].get_array()
    np.testing.assert_array_equal(cells, summary.pivot(index="b", columns="a", values="z"))


def test_a_space_filling_design_gets_a_panel_for_each_parameter(tmp_path):
    _, figures = draw(tmp_path, points=sobol({"a": (0, 1), "b": (0, 1)}, 16), grid={"kind": ["x", "y"]})
    assert [(ax.get_xlabel(), len(ax.lines)) for ax in figures["z"].axes] == [("a", 2), ("b", 2)]


def test_labels_stay_text_and_names_stay_in_the_folder(tmp_path):
    kinds = [r"$\broken{$", "_hidden"]
    _, figures = draw(tmp_path, Chart("z", name="../up"), grid={"a": [1, 2], "kind": kinds})
    assert [text.get_text() for text in figures["_up"].legends[0].get_texts()] == kinds


def test_texts_are_in_the_order_given(tmp_path):
    _, figures = draw(tmp_path, grid={"kind": ["n=100", "n=1000", "n=50", "n=7.5"]})
    ticks = [tick.get_text() for tick in figures["z"].axes[0].get_xticklabels()]
    assert ticks == ["n=100", "n=1000", "n=50", "n=7.5"]


def test_two_numbers_become_colours_so_that_more_kinds_lie_side_by_side(tmp_path):
    _, figures = draw(tmp_path, grid={"kind": list("uvwxy"), "a": [0, 1]})
    assert [ax.get_xlabel() for ax in figures["z"].axes] == ["kind"]
