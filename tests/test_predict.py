import io
import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT, nnlab_command

from nnlab import InputError, Perceptron, read_table
from nnlab.estimators.linear import LogisticRegression, Mean, Ridge
from nnlab.models.scales import Spread
from nnlab.prediction import guard_output, predict_file
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import load_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RNG = np.random.default_rng(0)
X = RNG.uniform(20, 80, 200).round(1)
# y is 2x, and 50 more in the south. z all but repeats x, so it can fill x's gaps.
LINE = pd.DataFrame({"x": X, "z": X + RNG.normal(size=200), "site": ["north", "south"] * 100})
LINE["y"] = 2 * X + 50 * (LINE.site == "south") + RNG.normal(size=200)


@pytest.fixture
def trained(tmp_path):
    """Train on a table as a report does. Return a function from new rows to their output and notes."""

    def train(model, table, interval=None, **choices):
        table.to_csv(tmp_path / "table.csv", index=False)
        model.fit_problem(
            prepare(load_table(tmp_path / "table.csv"), **choices), spread=interval and Spread.even(*interval)
        ).save(tmp_path / "m.json")

        def predict(text, **options):
            (tmp_path / "new.csv").write_text(text, "utf-8")
            prediction = predict_file(tmp_path / "m.json", tmp_path / "new.csv")
            return pd.read_csv(io.StringIO(prediction.csv), **options), " ".join(prediction.notes)

        return predict

    return train


def test_the_model_is_named_and_a_constant_is_warned_of(trained):
    notes = trained(Ridge(), LINE)("x,z,site\n50,50,north\n")[1]
    assert "come from a penalised linear model" in notes and "same answer" not in notes
    assert "every row gets the same answer" in trained(Mean(), LINE)("x,z,site\n50,50,north\n")[1]


def test_low_and_high_come_with_a_model_that_has_an_interval(trained):
    rows, notes = trained(Ridge(), LINE, (-2, 3))("x;z;site\n50,5;50,5;north\n", sep=";", decimal=",")
    assert rows.prediction[0] == pytest.approx(101, abs=1) and "90%" in notes
    assert (rows.loc[0, ["low", "high"]] - rows.prediction[0]).tolist() == pytest.approx([-2, 3])
    assert list(trained(Ridge(), LINE)("x,z,site\n50,50,north\n")[0])[-1] == "prediction"


def test_gaps_and_codes_are_filled_but_an_unseen_label_gets_no_answer(trained):
    rows, notes = trained(Ridge(), LINE, (-2, 3))("x,z,site\n,70,north\n-999,30,south\n50,50,west\n90,90,north\n")
    assert rows.prediction.tolist() == pytest.approx([140, 110, np.nan, 180], abs=5, nan_ok=True)
    assert rows.loc[2, ["low", "high"]].isna().all()
    assert "Lines 2 and 3: 'x' is missing, and was filled in" in notes and "Line 3: 'x' is so far from" in notes
    assert "Line 4: no prediction, as training never saw 'west'" in notes and "Line 5: 'x' is outside" in notes


def test_a_model_that_dropped_rows_with_gaps_answers_none(trained):
    rows, notes = trained(Ridge(), LINE, missing="drop")("x,z,site\n,70,north\n50,50,north\n")
    assert rows.prediction.isna().tolist() == [True, False] and "Line 2: no prediction, as 'x' is missing" in notes


def test_a_gap_that_was_a_level_is_that_level_and_an_unseen_label_is_not(trained):
    rows, notes = trained(Ridge(), LINE.replace({"south": "NA"}))("x,z,site\n50,50,NA\n50,50,west\n")
    assert rows.prediction.tolist() == pytest.approx([150, np.nan], abs=1, nan_ok=True) and "missing" not in notes


@pytest.mark.parametrize(("north", "south", "typed"), [("FALSE", "TRUE", "true"), (1.5, 7, "07"), ("A1", "007", "007")])
def test_labels_that_look_like_numbers_or_booleans_are_recognised(trained, north, south, typed):
    predict = trained(Ridge(), LINE.assign(site=[north, south] * 100), categories=["site"])
    assert predict(f"x,z,site\n50,50,{typed}\n")[0].prediction[0] == pytest.approx(150, abs=1)


def test_a_feature_of_booleans_may_have_gaps(trained):
    rows, _ = trained(Ridge(), LINE.assign(site=LINE.site == "south"))("x,z,site\n50,50,TRUE\n50,50,FALSE\n50,50,\n")
    assert rows.prediction.tolist() == pytest.approx([150, 100, 125], abs=5)


def test_among_three_classes_the_probability_is_that_of_the_predicted_one(trained):
    model, table = LogisticRegression(), pd.DataFrame({"x": X, "size": pd.cut(LINE.z, 3, labels=list("SML"))})
    rows, notes = trained(model, table)("x\n25\n50\n75\n")
    assert rows.prediction.tolist() == list("SML") and "that of the predicted class" in notes
    chances = pd.DataFrame(model.predict_proba(rows[["x"]]), columns=model.classes_)
    assert rows.probability.tolist() == pytest.approx(np.diag(chances[list("SML")]))


@pytest.mark.parametrize(
    ("learnt", "typed", "refusal"),
    [
        ("%", "60", "is in bare numbers, but the model learnt it in %"),
        ("", "60%", "is in %, but the model learnt it in bare numbers"),
        (" cm", "60 mm", "is in mm, but the model learnt it in cm"),
        ("%", "60%", None),
        (" cm", "60", None),
    ],
)
def test_units_must_agree(trained, learnt, typed, refusal):
    predict = trained(Ridge(), pd.DataFrame({"x": [f"{x}{learnt}" for x in X], "y": 2 * LINE.z}))
    if refusal:
        with pytest.raises(InputError, match=refusal):
            predict(f"x\n{typed}\n")
    else:
        assert predict(f"x\n{typed}\n")[0].prediction[0] == pytest.approx(120, abs=1)


def test_cells_stay_under_their_headings_whatever_surrounds_them(trained):
    text = 'Title\n,x,z,site,note\n,50.0,50,north,"two\nlines"\n\n,60,60,north\n,NA,60,north,=1+1,,\n'
    rows, notes = trained(Ridge(), LINE)(text, dtype=str, keep_default_na=False)
    assert rows.iloc[:, :-1].to_dict("list") == {
        "x": ["50.0", "60", "NA"],
        "z": ["50", "60", "60"],
        "site": ["north"] * 3,
        "note": ["two\nlines", "", "'=1+1"],
    }
    assert "skipped: 1." in notes and "Line 7: 'x' is missing" in notes


def test_rows_whose_region_is_na_all_train_and_are_all_answered(trained):
    table = pd.read_csv(ROOT / "tests/cases/region_na.csv", keep_default_na=False)
    assert len(prepare(load_table(ROOT / "tests/cases/region_na.csv")).examples.X) == 120
    assert trained(Ridge(), table)(table.to_csv(index=False))[0].prediction.notna().all()


@pytest.mark.parametrize(
    ("header", "is_ours"),
    [
        ("x,prediction", True),
        ("match,tipster,prediction", False),
        ("x;prediction_2;probability", True),
        ("x\tlow\tprediction\tlow_2\thigh", True),
        ("x,prediction,low,high,checked", False),
        ("day,low,high", False),
        ("x;prediction;probability;probability_a;probability_b,c;probability_d", True),
        ("day,prediction,probability,probability_of_rain", False),
        ("x,prediction,probability,probability_a,probability_b,probability_c,checked", False),
    ],
)
def test_only_earlier_predictions_are_replaced(tmp_path, header, is_ours):
    (tmp_path / "out.csv").write_text(header + "\n1,2\n")
    if is_ours:
        guard_output(tmp_path / "out.csv", "x,prediction,low,high\r\n")
    else:
        with pytest.raises(InputError, match="so it stays"):
            guard_output(tmp_path / "out.csv", "x,prediction,low,high\r\n")


def test_the_command_replaces_its_own_intervals(trained, tmp_path):
    trained(Ridge(), LINE, (-2, 3))("x,z,site\n50,50,north\n")
    for _ in range(2):
        done = nnlab_command("predict", "m.json", "new.csv", "--out", "out.csv", cwd=tmp_path)
    assert "a penalised linear model" in done.stderr
    assert (tmp_path / "out.csv").read_text().startswith("x,z,site,prediction,low,high\n")


def test_a_bundled_table_is_predicted_by_its_name(trained, tmp_path):
    trained(LogisticRegression(), pd.read_csv(ROOT / "data/body.csv"))
    by_name, by_path = (
        nnlab_command("predict", "m.json", table, cwd=tmp_path).stdout for table in ("body", ROOT / "data/body.csv")
    )
    assert by_name == by_path and "prediction" in by_name


def output_for(tmp_path, text, **options):
    """Predict with the model that `trained` saved, and return the file as it is written."""
    (tmp_path / "new.csv").write_text(text, "utf-8")
    return predict_file(tmp_path / "m.json", tmp_path / "new.csv", **options).csv


def read_back(tmp_path, text):
    (tmp_path / "back.csv").write_text(text, "utf-8", newline="")
    return read_table(tmp_path / "back.csv")


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("x;z;site\n50;50;north\n", r"50;50;north;\d+,\d+"),
        ("x;z;site\n50.5;50;north\n", r"50\.5;50;north;\d+\.\d+"),
        ("x\tz\tsite\n50\t50\tnorth\n", r"50,50,north,\d+\.\d+"),
        ("x\tz\tsite\n50,5\t50\tnorth\n", r"50,5;50;north;\d+,\d+"),
    ],
)
def test_new_numbers_take_the_decimal_mark_of_the_file(trained, tmp_path, text, row):
    trained(Ridge(), LINE)
    output = output_for(tmp_path, text)
    assert re.fullmatch(row, output.splitlines()[1])
    assert read_back(tmp_path, output).prediction[0] == pytest.approx(100.5, abs=1.5)


@pytest.mark.parametrize("cell", ["-1,50 €", "-€1,50", "-1,5 kg", "-1,5 °C", "-1,5e0"])
def test_negative_amounts_go_out_as_they_came_and_signed_labels_read_back(trained, tmp_path, cell):
    trained(Ridge(), pd.DataFrame({"x": X - 50, "+test": LINE.site.map({"north": "-ve", "south": "+ve"}), "y": LINE.y}))
    output = output_for(tmp_path, f"x;+test\n{cell};+ve\n")
    assert output.splitlines()[1].startswith(f"{cell};'+ve;")
    assert read_back(tmp_path, output).loc[0].tolist() == [-1.5, "+ve", pytest.approx(147, abs=1)]
    again = read_back(tmp_path, output_for(tmp_path, output))
    assert again.prediction_2[0] == again.prediction[0]


def test_postcodes_are_labels_even_once_a_spreadsheet_has_taken_their_zeros(trained):
    table = pd.read_csv(ROOT / "tests/cases/zip_codes.csv", dtype={"zip_code": str})
    predict = trained(Ridge(), table)
    rows, _ = predict(table.to_csv(index=False), dtype={"zip_code": str})
    assert rows.zip_code.equals(table.zip_code) and (rows.prediction - rows.rent).std() < 45
    rows, notes = predict("zip_code,area\n01002,100\n1002,100\n01003,100\n")
    assert rows.prediction[0] == rows.prediction[1] and "Line 4: no prediction, as training never saw '01003'" in notes


def test_each_of_several_classes_gets_its_probability_and_the_file_is_known_as_ours(trained, tmp_path):
    model = LogisticRegression()
    sizes = pd.cut(LINE.z, 3, labels=["2", 'big, "XL"', "mid; so"])
    trained(model, pd.DataFrame({"x": X, "size": sizes.astype(str)}))
    output = output_for(tmp_path, "x,probability\n25,1\n50,1\n75,1\n")
    rows = pd.read_csv(io.StringIO(output))
    assert list(rows)[3:] == ["probability_2", "probability_2_2", 'probability_big, "XL"', "probability_mid; so"]
    assert rows.iloc[:, 4:].to_numpy() == pytest.approx(model.predict_proba(rows[["x"]]))
    (tmp_path / "out.csv").write_text(output, newline="")
    guard_output(tmp_path / "out.csv", "other,prediction\r\n")


@pytest.mark.parametrize("positive", ["high", "low"])
def test_a_cutoff_answers_the_positive_class_from_that_probability_on(trained, tmp_path, positive):
    table = pd.DataFrame({"x": X, "level": np.where(X + 10 * (LINE.z - X) > 50, "high", "low")})
    trained(LogisticRegression(), table, positive=positive, missing="drop")
    text = "x,id\n" + "".join(f"{x},a\n" for x in [*range(25, 80, 5), ""])
    usual = read_back(tmp_path, output_for(tmp_path, text))
    cutoff = usual.probability.dropna().sort_values().iloc[2]
    rows = read_back(tmp_path, output_for(tmp_path, text, cutoff=cutoff))
    assert rows.probability.equals(usual.probability) and pd.isna(rows.prediction.iloc[-1])
    assert (rows.prediction == positive).tolist() == (usual.probability >= cutoff).tolist()
    assert (rows.prediction == positive).sum() == 9 > (usual.prediction == positive).sum()


@pytest.mark.parametrize(
    ("model", "target", "cutoff", "message"),
    [
        (Ridge(), LINE.z, 0.2, "but 'y' is a number"),
        (LogisticRegression(), pd.cut(LINE.z, 3, labels=list("SML")), 0.2, "but 'y' has 3"),
        (Perceptron(), LINE.z > 50, 0.2, "needs probabilities"),
        *((LogisticRegression(), LINE.z > 50, value, "from 0 to 1") for value in (20, -0.1, np.nan)),
    ],
)
def test_a_cutoff_that_cannot_apply_is_refused(trained, tmp_path, model, target, cutoff, message):
    trained(model, pd.DataFrame({"x": X, "y": target}))
    with pytest.raises(InputError, match=message):
        output_for(tmp_path, "x\n50\n", cutoff=cutoff)
