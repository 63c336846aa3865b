"""Finds the scenes whose captions or speech have a phrase."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adsray.core.arrays import Ints

_LETTER = "[0-9a-z\u00df-\u052f]"
"""Of the scripts that put spaces between words. In Chinese, a phrase may start anywhere."""


class CaptionIndex:
    """One text with a line for each scene, which is far quicker to search than many short ones."""

    def __init__(self, captions: pa.ChunkedArray) -> None:
        lines = [_folded(line or "") for line in pc.binary_join(captions, " ").to_pylist()]
        self._text = "\n".join(lines)
        self._ends = np.cumsum([len(line) + 1 for line in lines])

    def rows_with(self, phrase: str) -> Ints:
        """As whole words, in any letter case."""
        folded = _folded(phrase)
        pattern = literal = re.escape(folded)
        # Looking behind after the literal, not before it, lets the engine skip ahead to it.
        if re.match(_LETTER, folded):
            pattern += f"(?<!{_LETTER}{literal})"
        if re.match(_LETTER, folded[-1:]):
            pattern += f"(?!{_LETTER})"
        starts = [match.start() for match in re.finditer(f"{pattern}.*", self._text)]
        return self._ends.searchsorted(starts, side="right")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
