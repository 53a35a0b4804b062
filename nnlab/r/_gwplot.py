"""R's `gwplot`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nnlab import rules
from nnlab.errors import InputError
from nnlab.names import find
from nnlab.r import _formula
from nnlab.r._neuralnet import Neuralnet
lazy from nnlab.display.figure import Captioned, figure, save, thinning_note
lazy from nnlab.display.plots import plot_points
lazy from nnlab.display.text import name


def gwplot(
    net: Neuralnet,
    rep: int | str | None = None,
    max: float | None = None,
    min: float | None = None,
    file: str | os.PathLike[str] | None = None,
    selected_covariate: int | str = 1,
    selected_response: int | str = 1,
    **others: Any,
) -> Captioned:
    """Plot one input's generalized weights against it. The figure shows as a cell's last value, or goes to `file`."""
    _formula.refuse("gwplot", others)
    if not isinstance(net, Neuralnet):
        raise InputError(f"gwplot needs the result of neuralnet, not a {type(net).__name__}.")
    inputs = net.feature_names_in_
    covariate = _position("selected_covariate", selected_covariate, inputs)
    response = _position("selected_response", selected_response, net.response_names_)
    weights = net.generalized_weights(None if rep == "best" else rep)[:, response * len(inputs) + covariate]
    ax = plot_points(net.covariate_[:, covariate], weights, inputs[covariate], "Generalized weight", slope=0)
    optional = rules.optional(rules.NUMBER)
    ax.set_ylim(optional.check("min", min), optional.check("max", max))
    if file is not None:
        save(ax, Path(file).expanduser())
    measure = "value" if net.fit_.network.output == "linear" else "log odds"
    point = f"How the {measure} of {name(net.response_names_[response])} changes with {name(inputs[covariate])}."
    reading = "Each point is the slope at one training row. Points at one height mean a linear effect, and at 0 none."
    return figure(ax, point=point, reading=reading + thinning_note(len(weights)))


def _position(option: str, selected: int | str, names: Sequence[str]) -> int:
    if isinstance(selected, str):
        return find(selected, names, option.removeprefix("selected_"))
    return int(rules.whole(1, len(names)).check(option, selected)) - 1
