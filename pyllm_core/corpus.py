"""Text to train on and to sample from."""

from functools import cache


@cache
def python_docs() -> str:
    """The language reference that comes with Python, each paragraph once."""
    from pydoc_data.topics import topics

    return "\n\n".join(dict.fromkeys(part for topic in topics.values() for part in topic.split("\n\n")))
