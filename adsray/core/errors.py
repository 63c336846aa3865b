"""The errors that adsray raises on purpose. Their messages are written for users."""

from collections.abc import Iterable


class AdsrayError(Exception):
    """An input that cannot be used: a label file, a store, a model folder. Exit status 1."""


class UsageError(AdsrayError):
    """A wrong call: options or settings that make no sense. Exit status 2."""


class VideoError(AdsrayError):
    """One video cannot be read. It costs that video alone, and callers add its name."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = printable(message)

    def __str__(self) -> str:
        return self.message


def printable(text: str) -> str:
    """A file's name need not be UTF-8, as after unpacking a ZIP from Windows. Such bytes become \\xNN."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def bulleted(lines: Iterable[str], *, most: int = 20) -> str:
    """A list for the end of an error message."""
    shown = list(lines)
    if len(shown) > most:
        shown[most:] = [f"and {len(shown) - most} more"]
    return "".join(f"\n  - {line}" for line in shown)
