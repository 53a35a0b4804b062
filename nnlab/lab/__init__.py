"""What notebooks import. Every student's copy freezes these names, and docs/own-lab.md lists them."""

from nnlab.display.check_plots import plot_restarts, plot_sizes
from nnlab.display.diagram import plot_network
from nnlab.display.equations import aligned, tex, worked_sum
from nnlab.display.figure import figure
from nnlab.display.plots import plot_bars, plot_curves, plot_progress
from nnlab.display.text import name, names, number, prose, table
from nnlab.errors import count
from nnlab.lab.explorer import explore
from nnlab.lab.learners import stacked
from nnlab.lab.original import carrying
from nnlab.lab.own_rows import split, standardised
from nnlab.lab.report import Report
from nnlab.lab.session import is_live
from nnlab.models.sizes import search_sizes
from nnlab.parameters import option
from nnlab.rules import above_zero, between, choice, optional, several, whole, yes_or_no
from nnlab.sections.fitted import about_fit, equations, plot_fit

__all__ = [
    "Report",
    "about_fit",
    "above_zero",
    "aligned",
    "between",
    "carrying",
    "choice",
    "count",
    "equations",
    "explore",
    "figure",
    "is_live",
    "name",
    "names",
    "number",
    "option",
    "optional",
    "plot_bars",
    "plot_curves",
    "plot_fit",
    "plot_network",
    "plot_progress",
    "plot_restarts",
    "plot_sizes",
    "prose",
    "search_sizes",
    "several",
    "split",
    "stacked",
    "standardised",
    "table",
    "tex",
    "whole",
    "worked_sum",
    "yes_or_no",
]
