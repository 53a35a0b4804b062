import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_notebook

from nnlab import InputError, catalogue
from nnlab.parameters import BY_TYPE, assignments, check, declaration
from nnlab.rules import choice
from nnlab.runner.jobs import Options, plan_run

RULES = {
    lab: {name: parameter.rule for name, parameter in declaration(catalogue.lab_notebook(lab)).parameters.items()}
    for lab in catalogue.LABS
}


@pytest.mark.parametrize(
    ("lab", "name", "typed", "expected"),
    [
        *(("mortality", "hidden", typed, [1, 2]) for typed in ("[1,2]", "1,2", "[1, 2]", (1, 2), ["1", "2"])),
        ("mortality", "hidden", 4, [4]),
        ("mortality", "stepmax", "1e6", 10**6),
        ("mortality", "activation", " TANH", "tanh"),
        ("spam", "carry_output", "false", False),
        ("spam", "carry_output", "Yes", True),
        ("sex", "target", 2020, "2020"),
        ("sex", "target", "007", "007"),
        ("sex", "learning_rate", "0,05", 0.05),
        ("sex", "features", "[H, AL]", ["H", "AL"]),
        ("sex", "features", '["a,b", "c"]', ["a,b", "c"]),
        ("sex", "features", "size [cm]", ["size [cm]"]),
        ("sex", "exclude", "", None),
    ],
)
def test_values_as_people_type_them(lab, name, typed, expected):
    assert check(RULES[lab], {name: typed}) == {name: expected}


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("hidden", typed) for typed in ("2.5", 0, True, "many", "1,2", 10**6, None)),
        *(("learning_rate", typed) for typed in ("nan", "inf", -1)),
        ("epochs", "5,000"),
        ("train_fraction", 1),
        ("scale_on", "test"),
    ],
)
def test_bad_values_are_refused_by_name(name, typed):
    with pytest.raises(InputError, match=f"^{name} must be"):
        check(RULES["sex"], {name: typed})


@given(st.lists(st.integers(1, 500), min_size=1, max_size=10, unique=True), st.sampled_from([",", ", "]), st.booleans())
def test_a_typed_list_is_read_back(sizes, comma, brackets):
    typed = comma.join(map(str, sizes))
    assert check(RULES["mortality"], {"hidden": f"[{typed}]" if brackets else typed})["hidden"] == sizes


@given(
    st.sampled_from([(lab, name) for lab in RULES for name in RULES[lab]]), st.text("0123.,-e[]'\" an\n\0", max_size=8)
)
def test_any_text_is_refused_or_passes_the_second_check_unchanged(parameter, typed):
    lab, name = parameter
    try:
        once = check(RULES[lab], {name: typed})
    except InputError as error:
        assert name in str(error)
    else:
        assert check(RULES[lab], once) == once


@pytest.mark.parametrize("lab", [*catalogue.LABS, "table"])
def test_each_notebook_declares_its_parameters_and_holds_no_outputs(lab):
    notebook = declaration(catalogue.lab_notebook(lab))
    assert notebook.lab == lab and {"categories", "time", "missing"} <= notebook.parameters.keys()
    assert notebook.check(notebook.defaults()) == notebook.defaults()
    assert all(parameter.help for parameter in notebook.parameters.values())
    assert not any(cell.get("outputs") for cell in json.loads(notebook.path.read_bytes())["cells"])


def test_p_beats_the_file_which_beats_course(tmp_path):
    (tmp_path / "mine.yaml").write_text("positive: no\nseed: 010\nlearning_rate: 1e-3\nepochs: 7\ngroup: null\n")
    (job,) = plan_run(["sex"], Options([("epochs", "9")], tmp_path / "mine.yaml", course=True), tmp_path)
    expected = {"scale_on": "all", "positive": "no", "seed": 10, "learning_rate": 0.001, "epochs": 9, "group": None}
    assert job.parameters == expected


def test_a_parameter_goes_to_the_labs_that_have_it(tmp_path):
    assert [job.parameters for job in plan_run([], Options([("hidden", "3")]), tmp_path)] == [
        {"hidden": 3},
        {},
        {"hidden": [3]},
    ]


def test_in_any_notebook_the_default_gives_the_type(tmp_path):
    notebook = declaration(write_notebook(tmp_path / "own.ipynb", 'n = 1\ncolour = "#fff"  # a = b\nsizes = [1]'))
    assert notebook.check({"n": "2", "colour": "007", "sizes": "3, 4"}) == {"n": 2, "colour": "007", "sizes": [3, 4]}
    assert notebook.parameters["colour"].help == "a = b"


def test_repeated_lists_of_columns_add_up():
    typed = [("exclude", "a,b"), ("seed", "1"), ("exclude", "c"), ("seed", "2")]
    assert Options(typed).given() == {"exclude": ["a", "b", "c"], "seed": "2"}


def test_a_notebook_states_its_own_ranges_and_one_that_cannot_be_read_is_left_to_the_kernel(tmp_path):
    call = 'report = lab.Report("mine", globals(), sizes=lab.several(lab.whole(1, 9), 3), rate=lab.between(0, TOP))'
    notebook = declaration(write_notebook(tmp_path / "own.ipynb", "sizes = [1]\nrate = 0.5\nseed = 1", "%time 1", call))
    assert notebook.lab == "mine" and notebook.check({"sizes": "2,3", "rate": "7"}) == {"sizes": [2, 3], "rate": 7.0}
    with pytest.raises(InputError, match="from 1 to 9"):
        notebook.check({"sizes": "10"})


def test_a_copy_of_a_released_notebook_is_told_how_to_upgrade(tmp_path):
    imports = "from nnlab.lab import classes, sections, sex\nfrom nnlab.lab.report import Report, is_live"
    with pytest.raises(InputError, match="nnlab init DIR"):
        declaration(write_notebook(tmp_path / "old.ipynb", "hidden = 5", imports))


@pytest.mark.parametrize(
    ("options", "typed", "expected"),
    [(["Adam", "SGD"], "Adam", "Adam"), (["Adam", "SGD"], "sgd", "SGD"), (["m", "M"], "m", "m"), ([8, 16], "16", 16)],
)
def test_a_choice_gives_the_option_as_the_lab_spelt_it(options, typed, expected):
    assert choice(options).check("setting", typed) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("4", [4]), ("4,0.5", [4, 0.5]), ("a,b", ["a", "b"]), ("[[1], [2]]", [[1], [2]]), ("", []), ("None", None)],
)
def test_a_list_without_a_rule_stays_a_list(typed, expected):
    assert BY_TYPE[list].check("sizes", typed) == expected


def test_an_operator_at_the_start_of_a_line_is_no_magic():
    assert list(assignments("%time 1\n!ls\nodd = (7\n  % 2\n  != 0)\nseed = 3")) == ["odd", "seed"]
