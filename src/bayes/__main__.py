"""The process: a quick start, one command, and a quick exit."""

import gc
import os
import signal
import sys


def main() -> None:
    gc.disable()  # imports make many objects and little garbage, and arrays are freed without it
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when `head` has had enough
    try:
        from bayes.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    os._exit(status)  # all is written and closed; tearing down numpy and scipy would only take time


if __name__ == "__main__":
    main()
