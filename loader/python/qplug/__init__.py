"""Pack int8 models into plugins, then run, compare and swap them."""

from ._arrays import Tensor
from ._command import inspect, pack
from ._library import Library, binding
from ._native import VERSION, Error
from ._plugin import Findings, Plugin, Score, Stream, open
from ._slot import Answer, Reply, Slot, SlotStream, Stats
from ._tally import ClassSummary, Estimate, Outcome, OutputSummary, Summary, Tally

__version__ = VERSION
__all__ = [
    "Answer",
    "ClassSummary",
    "Error",
    "Estimate",
    "Findings",
    "Library",
    "Outcome",
    "OutputSummary",
    "Plugin",
    "Reply",
    "Score",
    "Slot",
    "SlotStream",
    "Stats",
    "Stream",
    "Summary",
    "Tally",
    "Tensor",
    "binding",
    "inspect",
    "open",
    "pack",
]
