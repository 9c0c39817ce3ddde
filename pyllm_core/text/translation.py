"""Translation of messages. They are written in English, and an interface may bring a catalogue of another language."""

from collections.abc import Callable, Mapping

_current_catalogue: Callable[[], Mapping[str, str]] = dict


def translate_with(current_catalogue: Callable[[], Mapping[str, str]]) -> None:
    """Look messages up in whatever catalogue this function returns at the time."""
    global _current_catalogue
    _current_catalogue = current_catalogue


def _(message: str, /, **values: object) -> str:
    """Translate a message, and fill in its placeholders."""
    return _current_catalogue().get(message, message).format(**values)


def N_(message: str) -> str:
    """Mark a message for the catalogue, to be translated when it is shown."""
    return message
