"""Puts refusals, and the users' text that they quote, into words that are safe to show as markdown."""

import re

from pyllm_core.spec import Refusal
from pyllm_core.text.translation import _


def quoted(text: str) -> str:
    """Return a user's text as a code span, cut down to characters that mean nothing in one."""
    return "`{}`".format(re.sub(r"[^\w .,/…+-]", " ", text).strip() or "…")


def worded(refusal: Refusal) -> str:
    """Return the refusal in the visitor's language."""
    values = {name: quoted(value) if isinstance(value, str) else value for name, value in refusal.values.items()}
    return _(refusal.message, **values)
