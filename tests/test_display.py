import base64
import io
import re

import matplotlib as mpl
import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from IPython.core.formatters import DisplayFormatter
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import imread
from nbconvert import HTMLExporter
from numpy.testing import assert_allclose, assert_array_equal
from support import bundled, standardised

import nnlab
from nnlab.display import check_plots, plots
from nnlab.display.diagram import plot_network
from nnlab.display.equations import network_equations
from nnlab.display.figure import BLUE, MARGIN, RED, WIDE, figure, pictures
from nnlab.display.labels import told_apart
from nnlab.display.text import measured, number, numbers, table
from nnlab.runner.exporter import render


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.012345, "0.0123"),
        (-9.996, "−10.0"),
        (12345.6, "12,346"),
        (1.5e-9, "1.50 × 10⁻⁹"),
        (2e16, "2.00 × 10¹⁶"),
        (np.nan, "–"),
    ],
)
def test_rounding(value, text):
    assert number(value) == text


def test_a_tables_own_values_gain_no_zeros():
    assert [measured(value) for value in (1, 8.1, 1000, 0, 1.5e10)] == ["1", "8.1", "1,000", "0", "15,000,000,000"]


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ([1.293086e7, 9863984.0], ["12,930,860", "9,863,984"]),
        ([1952, 2007], ["1952", "2007"]),
        ([12.94575, 1.718225, np.nan], ["12.95", "1.72", "–"]),
        ([0.5, -0.25, 1e-17], ["0.50", "−0.25", "0.00"]),
        ([1234.5, 0.0123], ["1,234.500", "0.012"]),
        ([2.0, 3e-10], ["2", "3 × 10⁻¹⁰"]),
        ([0, 0], ["0", "0"]),
    ],
)
def test_a_column_has_one_format(values, written):
    assert numbers(values) == written
    assert [cell.text for cell in BeautifulSoup(table({"a": values}).html, "html.parser").select("tbody th")] == written


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("low", "high", "label"), [(0, 3e7, "20M"), (1950, 2010, "2000"), (0, 3e-9, "2e−9"), (1e6, 1e6 + 3, "1,000,002")]
)
def test_each_tick_says_its_whole_value(low, high, label):
    ax = plots.plot_points(np.array([0, 1]), np.array([low, high]), "x", "y")
    assert f">{label}<" in pictures(ax.figure)[0]["image/svg+xml"] and not ax.yaxis.get_offset_text().get_text()


def test_classes_beyond_the_colours_are_merged_and_the_legend_says_so():
    y = np.repeat(np.arange(10), [1, 2, 3, *[5] * 7])
    ax = plots.plot_classes(np.where(y == 4, np.nan, y), y, "x", list("abcdefghij"))
    assert legend_of(ax) == [*"defghij", "3 other classes"] and len({line.get_color() for line in ax.lines}) == 8


def test_a_boundary_runs_where_the_predicted_class_changes():
    grid = np.linspace(0, 3, 61)
    scores = np.exp(-((np.tile(grid, (61, 1))[..., None] - [0.5, 1.5, 2.5]) ** 2))
    surface = scores / scores.sum(axis=-1, keepdims=True)
    points = np.array([[0.5, 1], [1.5, np.nan], [2.5, 1]])
    ax = plots.plot_boundary(points, np.arange(3), (grid, grid), {"model": surface}, "xy", "abc")
    edges = np.concatenate([path.vertices[:, 0] for lines in ax.collections for path in lines.get_paths()])
    assert set(edges.round()) == {1, 2} and np.abs(edges - edges.round()).max() < 0.05
    assert legend_of(ax) == [*"abc", "model"]


def test_a_short_logarithmic_axis_has_ticks_to_read_it_by():
    ax = plots.plot_progress({"loss": np.geomspace(0.7, 0.02)}, "Epoch", "Loss")
    assert [tick for tick in ax.get_yticks() if 0.02 < tick < 0.7] == pytest.approx([0.03, 0.1, 0.3])


def test_levels_are_labels_with_their_means():
    ax = plots.plot_levels(["b", "$a$"], [np.array([1, np.nan, 3]), np.array([7.0])], "kind", "mass")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "$a$"]
    assert_array_equal(ax.lines[0].get_xydata(), [[2, 0], [7, 1]])


def test_bars_take_uneven_intervals():
    ax = plots.plot_bars(["a", "b"], np.array([2, np.nan]), "x", errors=np.array([[0.5, 1], [3, 1]]))
    assert_array_equal(ax.collections[0].get_segments()[0], [[1.5, 0], [5, 0]])


def test_a_model_of_any_name_has_a_colour_of_its_own():
    curves = dict.fromkeys(
        ["forest", "tuned network", "mine", "linear model"], (np.array([0, 1]), np.array([0, np.nan]))
    )
    drawn = [line.get_color() for line in check_plots.plot_rates(curves, "x", "y").lines]
    assert len(set(drawn)) == 5 and drawn[2] == BLUE


def test_the_widest_panels_keep_their_text_legible_on_a_phone():
    x, long = np.arange(3) * 1e4, "a_rather_long_name_of_a_column"
    for ax in (
        plots.plot_points(x, x, long, "y", width=WIDE),
        plots.plot_bars([long] * 3, x, long),
        plot_network([np.ones((3, 3)), np.ones((1, 4))], [long] * 2, [long], width=WIDE),
    ):
        data, about = pictures(ax.figure)
        points = min(map(float, re.findall(r"font-size: ([\d.]+)px", data["image/svg+xml"])))
        assert points * 100 / 72 * 343 / about["width"] > 9  # The page is 343 px wide on a phone.


def test_a_figure_is_standard_outputs_which_the_page_joins(monkeypatch, tmp_path):
    import matplotlib.pyplot as plt

    cell = nbformat.v4.new_code_cell()

    def display(data, metadata, raw):
        cell.outputs.append(nbformat.v4.new_output("display_data", data, metadata=metadata))

    monkeypatch.setattr("nnlab.display.figure.display", display)
    _, own = plt.subplots(1, 2)
    own[0].set(title="Mine", yscale="log")
    ours = plots.plot_progress({"loss": [3, 2]}, "Epoch", "Loss")
    figure(ours, *own, point="It falls.", reading="See $x$.", key=True)._ipython_display_()
    assert not plt.get_fignums() and "mathdefault" not in re.sub(
        "<!--.*?-->", "", cell.outputs[1].data["image/svg+xml"]
    )

    notebook = nbformat.v4.new_notebook(cells=[cell])
    stock = BeautifulSoup(HTMLExporter(sanitize_html=True).from_notebook_node(notebook)[0], "html.parser")
    assert len(stock.select("img")) == 2 and "It falls. See" in stock.body.text
    markup, _ = render(notebook, tmp_path / "own.ipynb", False)
    assert '<div class="output key"><figure><div class="panels">' in markup
    (joined,) = BeautifulSoup(markup, "html.parser").select("figure")
    assert [image["alt"] for image in joined.select("img")] == ["Loss by epoch: loss", "Mine"]
    assert joined.figcaption.text == "Figure 1. It falls. See x."


def ink_box(picture):
    """The rows and columns of a PNG that hold anything, and its shape."""
    ink = imread(io.BytesIO(picture))[..., :3].min(axis=2) < 0.9
    return np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0)), ink.shape


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_long_label_is_not_cropped(is_ours):
    ax = plots.plot_progress({"loss": [3, 2]}, "x", "y") if is_ours else Figure((4, 3)).add_subplot()
    ax.set_yticks([2], ["M" * 60])  # About seven inches.
    data, about = pictures(ax.figure)
    rows, columns, (height, width) = ink_box(base64.b64decode(data["image/png"]))
    assert width == about["width"] > 950
    assert 2 < columns[0] < 15 and 2 < width - columns[-1] < 15 and 2 < rows[0] < 15 and 2 < height - rows[-1] < 15
    left, _, points, _ = map(float, re.search(r'viewBox="(.*?)"', data["image/svg+xml"])[1].split())
    assert points == pytest.approx(0.72 * width, abs=1) and left < 72 * (MARGIN - 6)


def test_a_figure_with_its_own_layout_is_whole_in_both_pictures():
    ax = Figure((3, 2), layout="tight").add_subplot(xlabel="$x^2$")
    ax.plot([1, 3])
    ax.twinx().plot([4, 2])
    _, columns, (_, width) = ink_box(base64.b64decode(pictures(ax.figure)[0]["image/png"]))
    assert columns[0] > 2 and columns[-1] < width - 2


def test_a_text_that_lies_far_off_does_not_blow_up_the_picture():
    ax = Figure((4, 3)).add_subplot()
    ax.text(5000, 0.5, "meant for another scale")
    assert pictures(ax.figure)[1]["width"] < 2000


def test_outputs_that_only_make_a_page_are_drawn_once(monkeypatch):
    drawing = plots.plot_progress({"loss": [3, 2]}, "x", "y").figure
    draws = []
    drawing.canvas.mpl_connect("draw_event", draws.append)
    monkeypatch.setenv("NNLAB_PAGE_ONLY", "1")
    assert list(pictures(drawing)[0]) == ["image/svg+xml"] and len(draws) == 1


def test_questions_that_differ_in_their_middle_are_told_apart():
    topics = ["price", "delivery", "staff", "quality of the food", "quality of the wine"]
    questions = [
        f"On a scale from 1 to 5, how satisfied were you with the {topic} during your last visit to one of our shops?"
        for topic in topics
    ]
    bars = [label.get_text() for label in plots.plot_bars(questions, np.ones(5), "x").get_yticklabels()]
    nodes = [text.get_text() for text in plot_network([np.ones((1, 6))], questions, ["y"]).texts][-6:-1]
    key = legend_of(plots.plot_progress(dict.fromkeys(questions, (2, 1)), "x", "y"))
    for labels in bars, nodes, key:
        assert all(topic.split()[-1] in label for topic, label in zip(topics, labels, strict=True)), labels
        assert max(label.count("\n") for label in labels) == 2


def test_names_that_differ_in_more_places_than_fit_are_numbered():
    filler = "and some more words that they share"
    names = [f"{filler} {a} {filler} {b} {filler}" for a in "AB" for b in "CD"]
    assert len(set(told_apart(names, 20))) == 4 and told_apart(["same", "same"], 20) == ["same", "same"]


def test_the_typeset_equations_compute_the_fitted_curve():
    ages = standardised(bundled("us_mortality"))
    net = nnlab.r.neuralnet("log_death_probability ~ age", ages, 4, 0.5, act_fct="tanh", seed=1)
    code = re.sub(r" \\\\ &\\qquad", "", network_equations(net.fit_)).replace(r"\,", "*").replace(r"\tanh", "np.tanh")
    values = {"x": ages.age, "np": np}
    exec("\n".join(re.sub(r"[_{}&\\]", "", line) for line in code.splitlines()[1:-1]), values)
    assert_allclose(values["o"], net.predict(ages), atol=0.01)  # The weights are shown to four digits.


def test_edges_are_coloured_by_sign_and_a_large_network_is_cut_down():
    edges = plot_network([np.array([[0, 2, -1.0]])], ["a", "b"], ["y"]).collections[0]
    assert [to_hex(colour).upper() for colour in edges.get_edgecolor()] == [BLUE, RED]
    assert edges.get_linewidth()[0] > edges.get_linewidth()[1]
    ax = plot_network([np.ones((50, 58)), np.ones((1, 51))], [f"x{n}" for n in range(57)], ["y"])
    assert {"10 of 57 shown", "10 of 50 shown"} <= {text.get_text() for text in ax.texts}


def test_a_plot_draws_its_data_and_leaves_the_users_style_alone():
    before = dict(mpl.rcParams)
    ax = plots.plot_progress({"loss": [3, 2, 1]}, "Epoch", "身長")
    assert_array_equal(ax.lines[0].get_xydata(), [[1, 3], [2, 2], [3, 1]])
    assert "身長" in pictures(ax.figure)[0]["image/svg+xml"] and dict(mpl.rcParams) == before


def test_models_show_themselves():
    body = bundled("body")
    X, shown = body.iloc[:, :4], lambda model: DisplayFormatter().format(model)[0]
    for model in (
        nnlab.MLPClassifier((3, 2)).fit(X, body.sex),
        nnlab.MLPRegressor(2).fit(X, body.height_cm**2),
        nnlab.LogisticRegression().fit(X, body.sex),
        nnlab.r.neuralnet("sex ~ wrists_cm", body, threshold=5, seed=1),
    ):
        assert all(part in shown(model)["text/markdown"] for part in ("<img", "\\begin{aligned}", "wrists"))
    assert list(shown(nnlab.MLPRegressor())) == ["text/plain"]
    assert "Intercept" in shown(nnlab.r.glm("sex ~ .", body, family="binomial"))["text/html"]
