"""One exception for each of the library's statuses."""


class Error(Exception):
    """A failed call. The message names the cause, and `status` is the code that C callers get."""

    status: int


class InvalidError(Error, ValueError):
    """A bad argument or name."""

    status = 1


class ConfigError(Error, ValueError):
    """A bad config, bad credentials or a missing privilege."""

    status = 2


class UnavailableError(Error):
    """No lease within `timeout`. The generator keeps trying, and recovers by itself."""

    status = 3


class ExhaustedError(Error):
    """Too few IDs are left up to `max_id`."""

    status = 4


class WouldBlockError(Error):
    """A call from inside a listener would have to wait."""

    status = 5


class ClosedError(Error):
    """The generator is closed."""

    status = 6


class CorruptError(Error):
    """What the store holds for the sequence is not a valid mark (the last ID leased)."""

    status = 7


class UnknownSequenceError(Error, LookupError):
    """No store knows the name, and `create=false`."""

    status = 8


class LimitError(Error):
    """The generator holds `max_sequences` already."""

    status = 9


class InternalError(Error):
    """A bug in the library was contained. The generator is still usable."""

    status = 10


_BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}


def error_for(status: int, message: str) -> Error:
    error = _BY_STATUS.get(status, Error)(message)
    # A newer library may have statuses that have no class here.
    error.status = status
    return error
