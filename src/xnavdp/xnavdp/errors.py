"""The error that users are meant to read."""

REFUSED = 2  # the exit status of a refusal


class Refusal(Exception):
    """Input that cannot be used. The message names the cause; no traceback is shown."""
