"""Equations typeset from fitted weights. Names stay out of the TeX: a key beneath says what each symbol is."""

from collections.abc import Sequence

import numpy as np

from nnlab.display.text import MINUS, Prose, extra_digits, name, number
from nnlab.models.examples import Array
from nnlab.models.fit import Fit

MOST_TERMS = 7
FUNCTIONS = {"tanh": r"\tanh", "logistic": r"\sigma", "relu": r"\operatorname{relu}", "f": "f"}


def tex(value: float, digits: int = 4) -> str:
    if np.isfinite(value) and value and not 1e-4 <= abs(value) < 1e13:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return rf"{mantissa} \cdot 10^{{{int(exponent)}}}"
    return number(value, digits).replace(MINUS, "-").replace(",", "")


def weighted_sum(weights: Array, symbols: Sequence[str], per_line: int = 3, digits: int = 4) -> str:
    """Write bias + weight × symbol + …, in lines short enough for a phone. A weight that is NaN is absent."""
    products = [(weight, symbol) for weight, symbol in zip(weights[1:], symbols, strict=True) if not np.isnan(weight)]
    shown = products[:MOST_TERMS]
    terms = [rf"{'-' if weight < 0 else '+'} {tex(abs(weight), digits)}\,{symbol}" for weight, symbol in shown]
    if len(products) > MOST_TERMS:
        terms.append(r"+ \cdots")
    if np.isnan(weights[0]):
        terms[:1] = [terms[0].removeprefix("+ ") if terms else "0"]
    else:
        terms.insert(0, tex(weights[0], digits))
    lines = (" ".join(terms[start : start + per_line]) for start in range(0, len(terms), per_line))
    return r" \\ &\qquad ".join(lines)


def worked_sum(bias: float, weights: Array, values: Array) -> str:
    """Write a weighted sum in numbers. Past six terms, the rest are given as one."""
    shown = MOST_TERMS - 1
    total = weighted_sum(np.append(bias, weights[:shown]), [f"({tex(value)})" for value in values[:shown]], per_line=2)
    if len(values) <= shown:
        return total
    return rf"{total} \\ &\qquad + ({tex(float(weights[shown:] @ values[shown:]))})_\text{{ from the rest}}"


def aligned(*lines: str) -> Prose:
    return Prose("$$\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}$$")


def input_symbols(count: int) -> list[str]:
    return ["x"] if count == 1 else [f"x_{{{position + 1}}}" for position in range(count)]


def network_equations(fit: Fit, digits: int = 4) -> str:
    layers = fit.network.present(fit.weights)
    network = fit.network
    lines = []
    symbols = input_symbols(network.sizes[0])
    for depth, layer in enumerate(layers, 1):
        is_last = depth == len(layers)
        function = FUNCTIONS.get(network.output if is_last else network.activation)
        letter = ("p" if network.output == "logistic" else "o") if is_last else "h"
        mark = f"^{{({depth})}}" if len(layers) > 2 and not is_last else ""
        units = [letter] if is_last and len(layer) == 1 else [f"{letter}_{{{j + 1}}}{mark}" for j in range(len(layer))]
        for unit, weights in zip(units[:MOST_TERMS], layer, strict=False):
            total = weighted_sum(weights, symbols, 3 if digits <= 5 else 2, digits)
            lines.append(f"{unit} &= {function}({total})" if function else f"{unit} &= {total}")
        if len(units) > MOST_TERMS:
            lines.append(r"&\;\;\vdots")
        symbols = units
    cut = f"\n\nThe equations are cut after {MOST_TERMS} terms or units." if max(network.sizes) > MOST_TERMS else ""
    return aligned(*lines).markdown + cut


def symbol_key(fit: Fit, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """Say in words how the symbols relate to the table's columns."""
    return f"{_input_key(fit, inputs)} {_output_key(fit, outputs)}"


def _centre_digits(centre: float, spread: float) -> int:
    return 4 + extra_digits(centre, 5 * spread)


def _input_key(fit: Fit, inputs: Sequence[str]) -> str:
    parts = []
    scaling = zip(input_symbols(len(inputs))[:MOST_TERMS], inputs, fit.scale_x.centre, fit.scale_x.spread, strict=False)
    for symbol, column, centre, spread in scaling:
        middle = number(abs(centre), _centre_digits(centre, spread))
        shifted = f"({name(column)} {'+' if centre < 0 else MINUS} {middle}) / {number(spread, 4)}"
        parts.append(f"${symbol}$ = {name(column) if (centre, spread) == (0, 1) else shifted if spread else 0}")
    key = "Here " + "; ".join(parts) + ("; and so on." if len(inputs) > MOST_TERMS else ".")
    if "logistic" in (*fit.network.activation_names, fit.network.output):
        key += r" The function $\sigma(z)$ is $1 / (1 + e^{-z})$."
    if "f" in fit.network.activation_names:
        key += " The function $f$ is your own activation."
    return key


def _output_key(fit: Fit, outputs: Sequence[str]) -> str:
    if fit.network.output == "softmax":
        return "The softmax of the outputs gives the probabilities of the classes."
    if len(outputs) > 1:
        return f"The outputs are {', '.join(map(name, outputs))}."
    if fit.network.output == "logistic":
        return f"The output $p$ is the probability of {name(outputs[0])}."
    centre = fit.scale_y.centre[0]
    spread = fit.scale_y.spread[0]
    middle = tex(centre, _centre_digits(centre, spread))
    value = "o" if (centre, spread) == (0, 1) else rf"{middle} + {tex(spread)}\,o"
    return f"The model's value for {name(outputs[0])} is ${value}$."
