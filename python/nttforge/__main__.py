"""The nttforge command, which lies beside this file."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = str(Path(__file__).with_name("nttforge"))
    signal.signal(
        signal.SIGPIPE, signal.SIG_DFL
    )  # Python ignores it, and exec would keep that
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
