"""The one exception that reaches the user."""


class InputError(Exception):
    """Input that cannot be answered. The message names the cause and the remedy, and the exit status is 2."""
