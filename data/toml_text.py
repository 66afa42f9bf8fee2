"""This module parses TOML that a user gives. tomllib sets no bound on its own time or depth."""

import re
import tomllib
from typing import Any

from .errors import InputError

MAX_CHARACTERS = 100_000_000
MAX_DEPTH = 20  # of brackets, and of the parts of a dotted key
MAX_DIGITS = 100

# A text or a comment. Its end is optional, so that one which is never closed is read only once.
_TEXT = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'''
    r"""|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+""",
    re.DOTALL,
)
_PAST_LIMITS = {
    re.compile(rf"(?:\.[^.=,\n]*+){{{MAX_DEPTH}}}"): f"a key has over {MAX_DEPTH} dotted parts",
    re.compile(rf"\b\d\w{{{MAX_DIGITS}}}"): f"a number has over {MAX_DIGITS} digits",
}
_BRACKET = re.compile(r"[\[\]{}]")


def parse_toml(text: str) -> dict[str, Any]:
    """Return what this TOML holds. An error gives only the cause, with its line."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"is past the limit of {MAX_CHARACTERS:,} characters.")
    _check_limits(_TEXT.sub(lambda match: "\n" * match[0].count("\n"), text))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"is not valid TOML: {error}.") from error


def _check_limits(structure: str) -> None:
    """Refuse TOML that is past a limit. `structure` is that TOML without its texts and comments."""

    def refusal(cause: str, match: re.Match[str]) -> InputError:
        line = structure.count("\n", 0, match.start()) + 1
        return InputError(f"{cause} (at line {line}), which is past the limit.")

    for pattern, cause in _PAST_LIMITS.items():
        if match := pattern.search(structure):
            raise refusal(cause, match)
    depth = 0
    for match in _BRACKET.finditer(structure):
        depth += 1 if match[0] in "[{" else -1
        if depth > MAX_DEPTH:
            raise refusal(f"brackets are over {MAX_DEPTH} deep", match)
        if depth < 0:
            return  # tomllib stops here too, and says why
