"""Comparing user-supplied text, and formatting it for output."""

import unicodedata
from collections.abc import Sequence


def escape_unprintable(text: object) -> str:
    """Replace control characters and undecodable bytes in `text` with escape sequences."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def format_names(names: Sequence[str], limit: int = 10) -> str:
    """Quote and join the first `limit` of `names`, and count the others."""
    remainder = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + remainder


def normalize_name(name: str) -> str:
    """Fold case, compatibility forms and white space, and drop invisible format characters."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
    return " ".join("".join(c for c in folded if unicodedata.category(c) != "Cf").split())
