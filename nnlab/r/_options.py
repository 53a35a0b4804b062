"""The options of `neuralnet`, checked and turned into the engine's network, optimiser and start weights."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab import limits, rules
from nnlab.errors import InputError, quoted
from nnlab.models import functions, optimisers
from nnlab.models.custom import OWN, CustomNetwork
from nnlab.models.examples import Array
from nnlab.models.network import Network
from nnlab.r._random import Random


@dataclass(frozen=True)
class _Checked:
    """A user's function, whose faults are reported under the option's name."""

    option: str
    function: Callable[..., Any]

    def __call__(self, x: Array, *more: Array) -> Array:
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.function(x.copy(), *(each.copy() for each in more)), float)
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")
            raise InputError(f"{self.option} failed on a NumPy array, with {cause}.") from None
        if values.shape != x.shape:
            raise InputError(f"{self.option} must give one value for each element of its array, and not sum them.")
        if (faulty := ~np.isfinite(values) & ~np.isnan(x)).any():
            raise InputError(f"{self.option} gave {values[faulty][0]} at {x[faulty][0]:.6g}. It must be finite there.")
        return values


def layer_sizes(inputs: int, hidden: Any, outputs: int) -> tuple[int, ...]:
    layers = rules.several(rules.whole(0, limits.HIDDEN_UNITS), 10, distinct=False).check("hidden", hidden)
    if 0 in layers and len(layers) > 1:
        raise InputError("hidden may be 0, for no hidden layer, but one of several layers may not.")
    return (inputs, *filter(None, layers), outputs)


def network(sizes: tuple[int, ...], act_fct: Any, err_fct: Any, linear_output: bool, held: tuple[int, ...]) -> Network:
    activation, function = _function("act_fct", act_fct, ["logistic", "tanh"])
    loss, error = _function("err_fct", err_fct, ["sse", "ce"])
    output = "linear" if rules.SWITCH.check("linear_output", linear_output) else activation
    if loss == "ce" and output == OWN:
        return CustomNetwork(sizes, activation, output, OWN, function, _own_cross_entropy, held)
    if loss == "ce" and output != "logistic":
        raise InputError("err_fct='ce' needs probabilities: set act_fct='logistic' and linear_output=False.")
    if function or error or held:
        return CustomNetwork(sizes, activation, output, loss, function, error, held)
    return Network(sizes, activation, output, loss)


def _function(option: str, given: Any, names: list[str]) -> tuple[str, _Checked | None]:
    if callable(given):
        return OWN, _Checked(option, given)
    named = rules.choice(names)
    return rules.Rule(f"a function or {named.meaning}", named.read).check(option, given), None


def _own_cross_entropy(p: Array, y: Array) -> Array:
    if p.min() < 0 or p.max() > 1:
        raise InputError("err_fct='ce' needs probabilities, but act_fct gave a value outside 0 to 1.")
    return functions.cross_entropy(p, y, floor=1e-300)


def constants(sizes: tuple[int, ...], exclude: Any, constant_weights: Any) -> dict[int, float]:
    """Return the weights that are not trained, by position from 0. Those without a value are absent, so 0."""
    positions = [] if exclude is None else _positions(Network(sizes), _numbers("exclude", exclude))
    values = [] if constant_weights is None else _numbers("constant_weights", constant_weights).ravel().tolist()
    if len(set(positions)) < len(positions):
        raise InputError("exclude names a weight twice.")
    if len(positions) == Network(sizes).n_weights:
        raise InputError("exclude leaves no weight to train.")
    if len(values) > len(positions):
        raise InputError(f"There are {len(values)} constant_weights, but exclude names {len(positions)} weights.")
    return dict.fromkeys(positions, 0.0) | dict(zip(positions, values, strict=False))


def _numbers(option: str, given: Any) -> Array:
    try:
        numbers = np.array(given, float, ndmin=1)
    except ValueError, TypeError:
        raise InputError(f"{option} must be a list of numbers, or of rows of one length.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{option} must hold finite numbers.")
    return numbers


def _positions(shape: Network, exclude: Array) -> list[int]:
    """Read positions in the flat weights, or rows of layer, input and output. All count from 1, the bias first."""
    if exclude.ndim == 1:
        return [rules.whole(1, shape.n_weights).check("A position in exclude", at) - 1 for at in _plain(exclude)]
    if exclude.shape[1:] != (3,):
        raise InputError("Each row of exclude must be three numbers: the layer, the input and the output.")
    layers = shape.layers(np.arange(shape.n_weights))
    positions = []
    for layer, source, target in map(_plain, exclude):
        block = layers[rules.whole(1, len(layers)).check("A layer in exclude", layer) - 1]
        source = rules.whole(1, block.shape[1]).check(f"An input of layer {layer} in exclude", source)
        target = rules.whole(1, block.shape[0]).check(f"An output of layer {layer} in exclude", target)
        positions.append(int(block[target - 1, source - 1]))
    return positions


def _plain(numbers: Array) -> list[float]:
    """Give whole numbers back as they were typed, for a message."""
    return [int(value) if value.is_integer() else value for value in numbers.tolist()]


def starts(shape: Network, fixed: dict[int, float], rep: int, startweights: Any, seed: int | Random | None) -> Array:
    """Return (rep, n_weights). As in R, only the weights that are trained take a draw or a given value."""
    limits.check(rep * shape.n_weights, limits.CELLS, "weights in all repetitions")
    weights = np.zeros((rep, shape.n_weights))
    is_free = np.ones(weights.shape, bool)
    weights[:, list(fixed)] = list(fixed.values())
    is_free[:, list(fixed)] = False
    if startweights is None:
        random = seed if isinstance(seed, Random) else Random(secrets.randbits(31) if seed is None else seed)
        weights[is_free] = random.rnorm(int(is_free.sum()))
    else:
        weights[is_free] = _given_starts(startweights, is_free)
    return weights


def _given_starts(startweights: Any, is_free: Array) -> Array:
    """Read a flat vector, or matrices as in `weights_`, which R reads column by column."""
    given = np.concatenate([np.ravel(part, order="F") for part in startweights], dtype=float)
    if given.size == is_free.size and all(np.ndim(part) == 2 for part in startweights):
        given = given[is_free.ravel()]
    if given.size != is_free.sum() or not np.isfinite(given).all():
        wanted = f"{is_free.sum()} finite numbers for rep={len(is_free)}"
        raise InputError(f"startweights must be {wanted}, one for each weight that is trained; there are {given.size}.")
    return given


def optimiser(algorithm: str, threshold: float, learningrate: Any, limit: Any, factor: Any) -> optimisers.Optimiser:
    steps = _step_rule(limit, factor)
    match rules.choice(["rprop+", "rprop-", "sag", "slr", "backprop"]).check("algorithm", algorithm):
        case "rprop+":
            return optimisers.RpropPlus(threshold, steps)
        case "rprop-":
            return optimisers.RpropMinus(threshold, steps)
        case "backprop":
            return optimisers.GradientDescent(rules.POSITIVE.check("learningrate", learningrate), threshold)
        case name:
            return optimisers.GlobalRprop(threshold, steps, by_gradient=name == "sag")


def _step_rule(limit: Any, factor: Any) -> optimisers.StepRule:
    usual = optimisers.USUAL_STEPS
    smallest, largest = _pair("learningrate_limit", limit, {"min": usual.smallest, "max": usual.largest})
    shrink, grow = _pair("learningrate_factor", factor, {"minus": usual.shrink, "plus": usual.grow})
    if smallest > largest or not largest:
        raise InputError(f"learningrate_limit needs a max above 0 and not below min, not {smallest:g} to {largest:g}.")
    if not 0 < shrink <= 1 <= grow:
        raise InputError(f"learningrate_factor needs 0 < minus ≤ 1 ≤ plus, not minus {shrink:g} and plus {grow:g}.")
    return optimisers.StepRule(smallest, largest, shrink, grow)


def _pair(option: str, given: Any, defaults: dict[str, float]) -> list[float]:
    """Read R's list as a dictionary, in which a key may be left out, or its vector as two numbers."""
    if isinstance(given, list | tuple | np.ndarray) and len(given) == 2:
        given = dict(zip(defaults, given, strict=True))
    given = {} if given is None else given
    if not isinstance(given, Mapping) or given.keys() - defaults.keys():
        raise InputError(f"{option} must be a dictionary with the keys {quoted(defaults)}, not {given!r}.")
    return [rules.NON_NEGATIVE.check(f"{key} in {option}", given.get(key, usual)) for key, usual in defaults.items()]
