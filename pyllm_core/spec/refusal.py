"""The error for input that cannot be used, worded so that an interface can translate it."""


class Refusal(ValueError):
    """`message` is English text with placeholders for `values`. The values may quote the input."""

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message.format(**values))
        self.message, self.values = message, values
