"""Names for files and LaTeX labels."""

import re
import unicodedata
import zlib
from collections.abc import Sequence

from clusterability.data.errors import ClusterabilityError

SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_LONGEST_SLUG = 60


def slug(name: str) -> str:
    """An ASCII name that depends on `name` alone.

    Where letters are lost, as in another script or a very long name, a checksum of
    the name follows.
    """
    letters = unicodedata.normalize("NFKD", name)
    words = re.sub(r"[^A-Za-z0-9]+", "-", letters.encode("ascii", "ignore").decode())
    short = words[:_LONGEST_SLUG].strip("-")
    loses_letters = any(
        not sign.isascii() and unicodedata.category(sign)[0] in "LNS"
        for sign in letters
    )
    if short and short == words.strip("-") and not loses_letters:
        return short
    return f"{short or 'x'}-{zlib.crc32(letters.encode()):08x}"


def slugs(names: Sequence[str]) -> dict[str, str]:
    """Each name's slug. Two that would share one are refused: a counter could swap."""
    owners: dict[str, str] = {}
    for name in names:
        other = owners.setdefault(slug(name).lower(), name)
        if other != name:
            raise ClusterabilityError(
                f"The names '{other}' and '{name}' would share the file name "
                f"'{slug(name)}'. Rename one, so that they differ in a letter or digit."
            )
    return {name: slug(name) for name in names}
