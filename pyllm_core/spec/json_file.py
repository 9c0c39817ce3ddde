"""Small JSON files that people bring."""

import json
from typing import Any

from pyllm_core.spec.refusal import Refusal
from pyllm_core.text.translation import N_

MAX_BYTES = 1_000_000


def json_object(data: bytes | str) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise Refusal(N_("The file is over the limit of {limit:,} bytes."), limit=MAX_BYTES)
    try:
        found = json.loads(data.encode() if isinstance(data, str) else data)
    except json.JSONDecodeError as error:
        message = N_("The file is not valid JSON: see line {line}, column {column}.")
        raise Refusal(message, line=error.lineno, column=error.colno) from None
    except (ValueError, RecursionError):
        raise Refusal(N_("The file is not JSON text in UTF-8 or UTF-16.")) from None
    if not isinstance(found, dict):
        raise Refusal(N_("The file is JSON, but not an object of keys and values."))
    return found
