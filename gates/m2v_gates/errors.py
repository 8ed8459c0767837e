"""The one error of the harness."""


class GateError(Exception):
    """The gates could not judge. Commands print the message and exit 2."""
