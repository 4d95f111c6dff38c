# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the programs in tools/runner share: signals, messages and the exit status."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from .report import epilogue
from .spec import RUNNER_FAILED, Failure, Result
from .streams import write_all


class Interrupted(BaseException):
    """A signal asks us to end. Its argument is the signal's number."""


def interrupt(number: int, frame: object) -> NoReturn:
    raise Interrupted(number)


def complain(program: str, message: str, log: str = "") -> None:
    text = (log.rstrip("\n") + "\n" if log else "") + f"{program}: {message}\n"
    with suppress(OSError):
        write_all(2, os.fsencode(text))


def conclude(program: str, result: Result) -> int:
    """Tell the user how the run went, and return its status."""
    with suppress(OSError):
        write_all(2, os.fsencode(epilogue(result.reports)))
    if result.error:
        complain(program, result.error, result.log)
    return result.status


def main(program: str, body: Callable[[], int]) -> NoReturn:
    """Exit with the status that @body returns. Whatever else happens, the status is not 0 or 1."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    # A standard descriptor that is closed must not be taken by one of our files.
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(fd, True)
    os.close(fd)
    try:
        sys.exit(body())
    except Interrupted as interrupted:
        signal.signal(interrupted.args[0], signal.SIG_DFL)
        signal.raise_signal(interrupted.args[0])
        # Process 1 of a container is spared by its own signals.
        sys.exit(128 + interrupted.args[0])
    except Failure as failure:
        complain(program, str(failure), failure.log)
    except OSError as error:
        complain(program, str(error))
    except Exception:
        complain(program, "this is a bug in the runner", traceback.format_exc())
    sys.exit(RUNNER_FAILED)
