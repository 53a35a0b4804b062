"""The labs' checks tell right from wrong."""

import ast
import copy

import numpy as np
import pytest
from live import QUICK, opened
from numpy.testing import assert_allclose
from right_ways import RIGHT_WAYS
from scripted import checker, own_fit, solutions

from nnlab import catalogue

EXERCISES = [(lab, name) for lab in catalogue.LABS for name in solutions(lab)]
OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add, ast.Mult],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
}
COMPARISONS = {ast.Lt: [ast.LtE, ast.Gt], ast.LtE: [ast.Lt, ast.GtE], ast.Gt: [ast.GtE, ast.Lt]}
ATTRIBUTES = {
    "mean": ["sum", "max"],
    "sum": ["mean", "max"],
    "std": ["var"],
    "log": ["log2", "log10"],
    "exp": ["exp2"],
    "sqrt": ["abs"],
    "sign": ["tanh"],
    "zeros": ["ones"],
    "minimum": ["maximum"],
    "maximum": ["minimum"],
    "rnorm": ["runif"],
}


def variants(node, arguments):
    """Yield what a slip could put in the place of one piece of code."""
    match node:
        case ast.BinOp(left, operator, right):
            yield from (ast.BinOp(left, other(), right) for other in OPERATORS[type(operator)])
            yield from (left, right, ast.BinOp(right, operator, left))
        case ast.UnaryOp(operand=operand) | ast.Attribute(operand, "T"):
            yield operand
        case ast.Compare(left, [operator], right):
            yield from (ast.Compare(left, [other()], right) for other in COMPARISONS[type(operator)])
        case ast.Constant(int() | float() as value):
            yield from map(ast.Constant, {value + 1, value - 1, 2 * value, value / 10, 0} - {value})
        case ast.Attribute(owner, name) if name in ATTRIBUTES:
            yield from (ast.Attribute(owner, other) for other in ATTRIBUTES[name])
        case ast.Call(function, given, keywords):  # An axis or ddof is forgotten, or the whole call.
            yield from (ast.Call(function, given, [k for k in keywords if k is not lost]) for lost in keywords)
            yield from given[:1]
        case ast.Name(name, ast.Load()) if name in arguments:  # Ignored, confused with another, or only its first part.
            yield from map(ast.Constant, (0, 1, 0.1))
            yield from (ast.Name(other) for other in arguments if other != name)
            yield ast.Subscript(node, ast.Constant(0))


def mutants(source):
    function = ast.parse(source).body[0]
    arguments = [argument.arg for argument in function.args.args]
    found = set()
    for node in [part for statement in function.body[1:] for part in ast.walk(statement)]:
        for variant in variants(node, arguments):
            # deepcopy takes from its memo what it believes that it has copied already.
            found.add(ast.unparse(copy.deepcopy(function, {id(node): variant})))
    return sorted(found - {ast.unparse(function)})


def numbers(lab, functions=None):
    own = own_fit(lab, functions, stepmax=2000, epochs=500)
    return list(own["sheet"].values())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize(("lab", "name"), EXERCISES)
def test_a_mutant_that_passes_its_check_gives_the_labs_numbers(lab, name):
    each = mutants(solutions(lab)[name])
    passing = [source for source in each if checker(lab)(name, source).status == "right"]
    assert len(each) >= 15 and len(passing) < len(each) / 4
    expected = passing and numbers(lab)
    for source in passing:
        assert_allclose(numbers(lab, {name: source}), expected, rtol=1e-6, err_msg=source)


@pytest.mark.parametrize(("lab", "name"), EXERCISES)
def test_the_solution_and_three_other_ways_pass(lab, name):
    ways = [solutions(lab)[name], *RIGHT_WAYS[name]]
    assert len(set(ways)) == 4
    assert [checker(lab)(name, source).status for source in ways] == ["right"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("lab", catalogue.LABS)
def test_other_right_ways_end_in_the_same_report(lab):
    with opened(lab) as notebook:
        quick = QUICK[lab] | {"epochs": 30, "stepmax": 200}
        notebook.set(**quick)
        cells = {name: notebook.cell(source) for name, source in solutions(lab).items()}
        expected = own_fit(lab, **quick)["sheet"]
        for way in range(3):
            for name, cell in cells.items():
                cell.source = RIGHT_WAYS[name][way]
            found = notebook.run_from()
            assert {key: found["sheet"][key] for key in expected} == pytest.approx(expected)
            assert "differs" not in found["finding"]
            assert "disagree" not in notebook.text and notebook.exported().select(".finding figure")


@pytest.mark.parametrize(
    ("lab", "name", "old", "new", "message"),
    [
        ("sex", "loss", "return -np", "return np", "wrong sign"),
        ("sex", "loss", "np.mean", "", "is a sum or a mean missing?"),
        ("sex", "loss", "np.mean", "np.sum", "is 3 times what it should be: look at its sums, means"),
        ("sex", "loss", "np.mean", "np.median", "where the test case has"),
        ("sex", "loss", "(1 - p))", "(1 - p), keepdims=True)", "should be one number, not an array of shape (1,)"),
        ("sex", "loss", "p = np.clip(p, 1e-8, 1 - 1e-8)", "", "a logarithm of 0?"),
        ("sex", "gradients", "hidden_delta / n", "hidden_delta", "the gradient of W is 4 times what it should be"),
        ("sex", "gradients", "return dW,", "return dW.T,", "shape (2, 3), not (3, 2)"),
        ("sex", "gradients", "n = len(X)", "n = 4", "where the test case has"),
        ("sex", "forward", "return h, p", "h, p", "is there a return?"),
        ("sex", "forward", "return h, p", "return h, list(p)", "p is a list, not a NumPy array"),
        ("sex", "forward", "X @ W", "W @ X", "fails with ValueError"),
        ("sex", "forward", "W + b", "W + b[0]", "where the test case has"),
        ("sex", "standardise", "return (U - mean) /", "U -= mean; return U /", "changes its arguments"),
        ("sex", "standardise", "reference.mean(", "np.median(reference, ", "where the test case has"),
        ("sex", "start_weights", "Random(seed)\n", "Random(1)\n", "where the test case has"),
        ("sex", "update", "- learning_rate *", "- 0.1 *", "where the test case has"),
        ("sex", "sigmoid", "return 1 / (1 + np.exp(-z))", "raise NotImplementedError", "not written yet"),
        ("spam", "perceptron_pass", "+ learning_rate *", "+", "where the test case has"),
        ("spam", "perceptron_pass", "+ learning_rate *", "+ 0.1 *", "where the test case has"),
        ("spam", "should_stop", "errors[-2] - errors[-1] <= tolerance", "len(errors) > 2", "returns False, not True"),
    ],
)
def test_a_check_says_what_is_off(lab, name, old, new, message):
    assert old in solutions(lab)[name]
    outcome = checker(lab)(name, solutions(lab)[name].replace(old, new))
    assert outcome.status != "right" and message in outcome.reason


def test_a_wrong_number_comes_with_its_place_and_a_call_that_gives_it():
    source = solutions("mortality")["rprop_step"].replace("1.2 * step", "step")
    outcome = checker("mortality")("rprop_step", source)
    assert outcome.reason == "w has 0.95 at [0] where the test case has 0.94"
    namespace = {"np": np}
    exec(source, namespace)
    assert eval(outcome.call, namespace)[0][0] == pytest.approx(0.95)
