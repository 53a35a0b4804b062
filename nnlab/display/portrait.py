"""How a fitted model shows itself as the last value of a cell."""

from collections.abc import Sequence

from nnlab.display.diagram import plot_network
from nnlab.display.equations import network_equations, symbol_key
from nnlab.display.figure import image
from nnlab.display.text import escape
from nnlab.models.fit import Fit


def portrait(fit: Fit, inputs: Sequence[str], outputs: Sequence[str], summary: str) -> str:
    """Return Markdown: the summary, a diagram and the equations."""
    diagram = image(plot_network(fit.network.present(fit.weights), inputs, outputs))
    return "\n\n".join([escape(summary), diagram, network_equations(fit), symbol_key(fit, inputs, outputs), ""])
