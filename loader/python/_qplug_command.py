"""The `qplug` command. It stands outside the package so that it starts without NumPy."""

import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "qplug", "qplug")
# Only a wheel that stands alone has this, and the font that `run --draw` needs.
FONTS = os.path.join(os.path.dirname(__file__), "qplug", "fonts", "fonts.conf")


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if os.path.exists(FONTS):
        os.environ.setdefault("FONTCONFIG_FILE", FONTS)
    os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])
