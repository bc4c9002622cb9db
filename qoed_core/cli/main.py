"""The entry point, and what each way of ending looks like."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Sequence

from qoed_core.cli.arguments import make_parser
from qoed_core.cli.text import printable
from qoed_core.errors import QoedError

BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    # The matrices are small, so threads cost more than they save. BLAS reads this when NumPy loads it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        gc.disable()  # Loading the libraries is most of a short run, and makes no garbage.
        from qoed_core.cli.commands import COMMANDS

        gc.freeze()
        gc.enable()
        return COMMANDS[arguments.command](arguments)
    except QoedError as error:
        print(f"qoed: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("qoed: interrupted.", file=sys.stderr)
        return INTERRUPTED
