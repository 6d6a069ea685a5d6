"""Exception types."""


class InputError(ValueError):
    """Raised for an invalid file, setting or array. The message names the input and the cause."""
