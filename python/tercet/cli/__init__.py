"""The `tercet` command. Results go to standard output, and all else to standard error."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence

from tercet.cli import arguments, commands, output
from tercet.errors import OptionError, TercetError, TercetWarning
from tercet.options import printable, with_row_origin


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    warned: list[str] = []

    def warn(message: Warning | str, *_: object, **__: object) -> None:
        if (text := arguments.in_flags(str(message))) not in warned:
            warned.append(text)
            _say(f"warning: {message}")

    try:
        with warnings.catch_warnings(action="default", category=TercetWarning):
            warnings.showwarning = warn
            given = arguments.parse(argv)
            given.warnings = warned
            output.check_paths(given)
            getattr(commands, given.command)(given)
        sys.stdout.flush()
    except (TercetError, MemoryError) as error:
        message = str(error) or "there is too little memory"
        # The reader's own errors start with the file's name, and count its lines.
        _say(f"error: {message if message.startswith('in ') else with_row_origin(message)}")
        return 2 if isinstance(error, OptionError) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes standard output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _say(f"error: cannot write the result: {error.strerror}")
        return 1
    return 0


def _say(message: str) -> None:
    print(f"tercet: {printable(arguments.in_flags(message))}", file=sys.stderr)
