"""Pack .tflite models into plugins, then run, compare and swap them."""

from ._arrays import Tensor
from ._command import inspect, pack
from ._library import Library, binding
from ._native import VERSION, Error
from ._plugin import Box, Findings, Plugin, Score, Stream, open
from ._slot import Answer, Reply, Slot, SlotStream, Stats
from ._sound import Event, Features, FrontEnd, Listener, features, listen
from ._tally import ClassSummary, Estimate, Outcome, OutputSummary, Summary, Tally, TrueBox
from .interpreter import (
    Interpreter,
    OpResolverType,
    SignatureRunner,
    UnsupportedError,
    load_delegate,
)

__version__ = VERSION
__all__ = [
    "Answer",
    "Box",
    "ClassSummary",
    "Error",
    "Estimate",
    "Event",
    "Features",
    "Findings",
    "FrontEnd",
    "Interpreter",
    "Library",
    "Listener",
    "OpResolverType",
    "Outcome",
    "OutputSummary",
    "Plugin",
    "Reply",
    "Score",
    "SignatureRunner",
    "Slot",
    "SlotStream",
    "Stats",
    "Stream",
    "Summary",
    "Tally",
    "Tensor",
    "TrueBox",
    "UnsupportedError",
    "binding",
    "features",
    "inspect",
    "listen",
    "load_delegate",
    "open",
    "pack",
]
