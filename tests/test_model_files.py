import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, nnlab_command

from nnlab import InputError, LogisticRegression, MLPClassifier, MLPRegressor, Perceptron, load_model
from nnlab.prediction import predict_file

pytestmark = pytest.mark.filterwarnings("ignore::nnlab.errors.ConvergenceWarning")
FIXTURES = ROOT / "tests/fixtures"
FORMAT_1, FORMAT_2 = FIXTURES / "format-1.model.json", FIXTURES / "format-2.model.json"
# The files in this folder were saved by the release that wrote format 1, and these were its predictions.
RELEASED = json.loads((FIXTURES / "format-1/answers.json").read_text())


def test_a_file_of_format_1_still_opens():
    # Worked from the file's numbers: the inputs standardise to (1, -1) and (0, 1).
    model = load_model(FORMAT_1)
    rows = pd.DataFrame({"site": ["north", "south"], "height": [180, 170]})
    expected = 1 / (1 + np.exp(-(0.25 + 3 * np.tanh([0.5 + 2 + 1, 0.5 - 1]))))
    assert_allclose(model.predict_proba(rows)[:, 0], expected)
    assert model.predict(rows).tolist() == ["fraud", "ok"]


@pytest.mark.parametrize("kind", RELEASED["answers"])
def test_each_kind_of_format_1_predicts_as_it_did_also_when_saved_again(kind, tmp_path):
    model, rows = load_model(FIXTURES / f"format-1/{kind}.model.json"), pd.DataFrame(RELEASED["rows"])
    model.save(tmp_path / "again.json")
    then = RELEASED["answers"][kind]
    for loaded in (model, load_model(tmp_path / "again.json")):
        if loaded.is_classifier:
            assert loaded.predict(rows).tolist() == then["predict"]
        else:
            assert_allclose(loaded.predict(rows), np.array(then["predict"], float), rtol=1e-12)
        assert hasattr(loaded, "predict_proba") == ("probability" in then)
        if "probability" in then:
            assert_allclose(loaded.predict_proba(rows)[:, -1], np.array(then["probability"], float), rtol=1e-12)
        assert not loaded.fills_gaps and loaded.predict_interval(rows) is None


def test_a_file_of_format_2_fills_gaps_and_gives_intervals(tmp_path):
    # Worked from the file's numbers: a height of +1 fills the waist with 3 × 1 / (1 + 1²) = 1.5.
    model = load_model(FORMAT_2)
    rows = pd.DataFrame({"height": [180, 180], "waist": [None, 80], "site": ["north", None]})
    expected = 70 + 10 * np.array([0.5 + 0.25 * 1.5 - 0.1, 0.5 + 0.1])
    assert_allclose(model.predict(rows), expected)
    assert_allclose(model.predict_interval(rows), np.column_stack([expected - 4, expected + 6]))
    model.save(tmp_path / "again.json")
    assert_array_equal(load_model(tmp_path / "again.json").predict_interval(rows), model.predict_interval(rows))


@pytest.mark.parametrize("waist", [-999, 8000])
def test_an_absurd_number_counts_as_a_gap_with_a_warning(waist):
    with pytest.warns(UserWarning, match=f"'waist' has '{waist}'"):
        predicted = load_model(FORMAT_2).predict(pd.DataFrame({"height": 180, "waist": [waist, None], "site": "north"}))
    assert predicted[0] == predicted[1]


def test_a_subclass_is_saved_as_the_estimator_that_it_extends(tmp_path):
    class Small(MLPRegressor):
        def __init__(self, units=2):
            super().__init__(units, weight_decay=1)
            self.units = units

    X = np.arange(20.0)[:, None]
    model = Small().fit(X, np.sqrt(X[:, 0]))
    model.save(tmp_path / "m.json")
    assert_array_equal(load_model(tmp_path / "m.json").predict(X), model.predict(X))


def test_a_name_too_long_for_a_file_is_refused(tmp_path):
    for action in (load_model, load_model(FORMAT_2).save):
        with pytest.raises(InputError, match="Cannot"):
            action(tmp_path / ("m" * 300))


@settings(max_examples=30)
@given(
    kind=st.sampled_from(
        [
            lambda: MLPRegressor((2, 2), weight_decay=1),
            lambda: MLPClassifier(2, weight_decay=1),
            Perceptron,
            LogisticRegression,
        ]
    ),
    column=st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=8).filter(
        lambda name: name != "site"
    ),
    labels=st.sampled_from([(0, 1), (-1.5, 2.0), (False, True), ("größer", "=kleiner")]),
    unit=st.floats(1e-9, 1e9),
    seed=st.integers(0, 99),
)
def test_round_trip(tmp_path_factory, kind, column, labels, unit, seed):
    rng, model = np.random.default_rng(seed), kind()
    X = pd.DataFrame({column: unit * rng.normal(size=20), "site": list("abca") * 5})
    model.fit(X, np.array(labels)[rng.permutation(20) % 2] if model.is_classifier else rng.normal(size=20))
    path = tmp_path_factory.mktemp("model") / "model.json"
    model.save(path)
    loaded = load_model(path)
    assert type(loaded) is type(model) and loaded.to_dict() == model.to_dict()
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert_array_equal(loaded._outputs(X), model._outputs(X))


def test_a_new_process_predicts_the_same(tmp_path):
    table = pd.DataFrame({"x": np.arange(30.0), "site": list("abc") * 10})
    model = MLPRegressor(3).fit(table, np.sqrt(table.x) + (table.site == "b"))
    model.save(tmp_path / "m.json")
    table[:3].to_csv(tmp_path / "new.csv", index=False)
    printed = nnlab_command("predict", tmp_path / "m.json", tmp_path / "new.csv").stdout
    assert_allclose(
        [float(row["prediction"]) for row in csv.DictReader(io.StringIO(printed))], model.predict(table[:3]), rtol=1e-14
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format=4), "newer nnlab"),
        (lambda d: d["features"][0].update(low=None), "finite numbers"),
        (lambda d: d["features"][0].update(name=7), "must be text"),
        (lambda d: d.update(filling=[[1.0]]), "finite numbers"),
        (lambda d: d.update(model="os.system"), "not a model file"),
        (lambda d: d.pop("scaling"), "no 'scaling'"),
        (lambda d: d["network"]["weights"].pop(), "expected 5 finite numbers"),
        (lambda d: d["features"].pop(), "features do not match"),
        (lambda d: d["target"].update(positive="other"), "classes do not match"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    document = json.loads(FORMAT_1.read_text())
    damage(document)
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.json")


def test_predict_keeps_rows_order_and_cells_and_notes_the_odd_ones(tmp_path):
    rows = [
        ["id", "SITE", "Height", "prediction"],
        ["007", "North", "180.00", "=1+1"],
        ["008", "south", "NA", "-5"],
        ["009", "west", "170", ""],
        ["010", "south", "250", "a, b"],
    ]
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    prediction = predict_file(FORMAT_1, tmp_path / "new.csv")
    written = list(csv.reader(io.StringIO(prediction.csv)))
    rows[1][3] = "'=1+1"
    assert [row[:4] for row in written] == rows
    assert [row[4] for row in written] == ["prediction_2", "fraud", "", "", "fraud"]
    assert float(written[1][5]) > 0.9 and written[2][5] == ""
    notes = " ".join(prediction.notes)
    assert "Line 5: 'height' is outside" in notes and "Line 4: no prediction, as training never saw 'west'" in notes
    assert "Line 3: no prediction, as 'height' is missing" in notes


def test_predict_follows_the_files_decimal_mark(tmp_path):
    (tmp_path / "new.csv").write_text("height;site\n180,5;north\n")
    assert predict_file(FORMAT_1, tmp_path / "new.csv").csv.splitlines()[1].startswith("180,5;north;fraud;0,9")


def test_predict_never_overwrites_its_input(tmp_path):
    (tmp_path / "new.csv").write_text("height,site\n180,north\n")
    refusal = nnlab_command("predict", FORMAT_1, "new.csv", "--out", tmp_path / "new.csv", cwd=tmp_path, status=2)
    assert "is an input" in refusal.stderr and (tmp_path / "new.csv").read_text() == "height,site\n180,north\n"


def test_predict_replaces_only_earlier_predictions(tmp_path):
    (tmp_path / "new.csv").write_text("height,site\n180,north\n")
    command = ["predict", FORMAT_1, tmp_path / "new.csv", "--out"]
    for _ in range(2):
        nnlab_command(*command, tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text().startswith("height\tsite\tprediction\tprobability\n")
    (tmp_path / "out.tsv").write_text("precious")
    assert "so it stays" in nnlab_command(*command, tmp_path / "out.tsv", status=2).stderr
    assert (tmp_path / "out.tsv").read_text() == "precious"
    assert "is a folder" in nnlab_command(*command, ".", status=2).stderr
