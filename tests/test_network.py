"""The network's maths, against hand calculation, finite differences and a naive loop."""

import tracemalloc
from copy import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.display.diagram import plot_network
from nnlab.models import functions
from nnlab.models.examples import Sample, Scaler
from nnlab.models.network import Network
from nnlab.models.optimisers import GlobalRprop, GradientDescent, RpropMinus, RpropPlus
from nnlab.models.second_order import LBFGS, LevenbergMarquardt, jacobian
from nnlab.models.training import build_stack, minimise, train

OUTPUTS = [("linear", "sse", 1), ("linear", "sse", 2), ("logistic", "sse", 1), ("tanh", "sse", 1)]
OUTPUTS += [("logistic", "ce", 1), ("softmax", "ce", 3)]


@pytest.mark.parametrize("hidden", [(), (3,), (1,), (4, 2), (2, 1, 3)])
@pytest.mark.parametrize("activation", ["logistic", "tanh", "relu"])
@pytest.mark.parametrize(("output", "loss", "outputs"), OUTPUTS)
def test_gradient_matches_central_differences(hidden, activation, output, loss, outputs):
    rng = np.random.default_rng(0)
    network = Network((2, *hidden, outputs), activation, output, loss)
    sample = Sample.unscaled(rng.normal(size=(7, 2)), np.eye(3)[rng.integers(3, size=7), :outputs])
    row_weights, weights, h = rng.random((1, 1, 7)), rng.normal(size=network.n_weights), 1e-6
    shifts = h * np.eye(network.n_weights)

    def objectives(members):
        stack = build_stack(network, members, [sample] * len(members), np.full(len(members), 0.3))
        stack.row_weights = row_weights
        return stack.backpropagate(), stack.objective()

    slopes = (objectives(weights + shifts)[1] - objectives(weights - shifts)[1]) / (2 * h)
    assert_allclose(objectives(weights[None])[0][0], slopes, atol=1e-6)


def test_one_step_worked_by_hand():
    # x = 2 and weights (0, 0; 0, 1) give a = 1/2 and an output of 1/2. With y = 1, the output's delta is -1/2.
    network, sample = Network((1, 1, 1), "logistic"), Sample.unscaled(np.array([[2.0]]), np.array([[1.0]]))
    trained = train(network, np.array([[0, 0, 0, 1.0]]), [sample], GradientDescent(0.1), 1)
    assert_allclose(trained.weights[0], [0.0125, 0.025, 0.05, 1.025])


def test_jacobian_matches_central_differences():
    rng = np.random.default_rng(1)
    network, sample = Network((2, 3, 2, 1)), Sample.unscaled(rng.normal(size=(5, 2)), np.zeros((5, 1)))
    weights, shifts = rng.normal(size=network.n_weights), 1e-6 * np.eye(network.n_weights)
    up, down, here = (
        build_stack(network, w, [sample] * len(w)) for w in (weights + shifts, weights - shifts, weights[None])
    )
    for stack in up, down, here:
        stack.forward()
    assert_allclose(jacobian(here)[0], (up.output - down.output)[:, 0] / 2e-6, atol=1e-8)


@pytest.mark.parametrize(
    "optimiser",
    [
        GradientDescent(0.01, 0.5),
        RpropPlus(0.1),
        RpropMinus(0.1),
        GlobalRprop(1.5, by_gradient=False),
        LevenbergMarquardt(1e-3, patience=4),
        LBFGS(1e-2, patience=10),
    ],
    ids=lambda optimiser: type(optimiser).__name__,
)
def test_a_member_of_a_stack_trains_as_it_would_alone(optimiser):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(40, 2))
    Y, network = np.sin(X[:, :1]) + 0.1 * rng.normal(size=(40, 1)), Network((2, 2, 1))
    samples, row_weights = [], np.empty((4, 1, 30))
    for own in row_weights:
        rows = rng.permutation(40)[:30]
        samples.append(Sample(X, Y, rows, Scaler.fit(X[rows]), Scaler.fit(Y[rows])))
        own[:] = rng.random(30)
    starts, decays = rng.normal(size=(4, network.n_weights)), np.array([0, 0.01, 0.1, 1])

    def trained(members):
        stack = build_stack(network, starts[members], samples[members], decays[members])
        stack.row_weights = row_weights[members]
        return minimise(stack, copy(optimiser), 300)

    together = trained(slice(None))
    assert len(set(together.updates)) > 1
    for m in range(4):
        alone = trained(slice(m, m + 1))
        assert alone.updates[0] == together.updates[m]
        assert_allclose(alone.weights[0], together.weights[m], atol=1e-8)


def test_padding_a_shorter_sample_changes_nothing():
    rng = np.random.default_rng(3)
    network = Network((2, 3, 1))
    short, long = (Sample.unscaled(rng.normal(size=(n, 2)), rng.normal(size=(n, 1))) for n in (5, 9))
    weights = rng.normal(size=(2, network.n_weights))
    padded, alone = build_stack(network, weights, [short, long]), build_stack(network, weights[:1], [short])
    assert_allclose(padded.backpropagate()[0], alone.backpropagate()[0])


def test_stopped_members_are_no_longer_evaluated():
    rng = np.random.default_rng(4)
    network, sample = Network((1, 2, 1)), Sample.unscaled(rng.normal(size=(20, 1)), rng.normal(size=(20, 1)))
    sizes = []

    class Counting(RpropPlus):
        def settled(self, stack):
            sizes.append(len(stack.weights))
            return super().settled(stack)

    trained = train(network, rng.normal(size=(5, 7)), [sample] * 5, Counting(0.1), 5000)
    assert sum(sizes) == (trained.updates + 1).sum() < 5 * len(sizes)


def test_memory_does_not_grow_with_the_number_of_members():
    network, sample = Network((5, 4, 1)), Sample.unscaled(np.ones((5000, 5)), np.ones((5000, 1)))
    peaks = []
    for members in 40, 400:
        tracemalloc.start()
        train(network, np.ones((members, network.n_weights)), [sample] * members, GradientDescent(0.1), 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_tanh_of_a_large_array_agrees_with_numpy():
    z = np.linspace(-300, 300, 5001) ** 3 / 1e5
    assert_allclose(functions.tanh(z.copy()), np.tanh(z), atol=1e-15)


def test_a_constant_column_scales_to_zero_whatever_comes_later():
    scaler = Scaler.fit(np.array([[0.1, 1], [0.1, 2], [0.1, 3]]))
    assert_array_equal(scaler.apply(np.array([[7.0, 4]])), [[0, 2]])


def test_the_diagram_with_one_hidden_unit():
    layers = [np.array([[0.5, 2, -1]]), np.array([[0.25, 3]])]
    ax = plot_network(layers, ["a", "b"], ["y"])
    assert {"2.00", "−1.00", "3.00", "0.500", "0.250", "a", "b", "y"} == {text.get_text() for text in ax.texts}
