"""What tercet raises and warns."""


class TercetError(Exception):
    """The base of every error. The message names the cause and says what to do."""


class DataError(TercetError, ValueError):
    """The data cannot be used as it is."""


class OptionError(TercetError, ValueError):
    """An option has a value that makes no sense."""


class LimitError(TercetError, ValueError):
    """The input is past a stated limit."""


class FormatError(TercetError, ValueError):
    """A saved model is truncated, foreign or too new."""


class FileError(TercetError, OSError):
    """A file cannot be read or written."""


class NotFittedError(TercetError, AttributeError):
    """A result was asked for before `fit`."""


class TercetWarning(UserWarning):
    """The work went on, in a way that the caller should know about."""
