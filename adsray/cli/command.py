"""What every command is made of. It calls its Python verb, prints the result and returns the exit status."""

import json
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Option:
    """The arguments of `add_argument`. An option that is left out takes the Python verb's default."""

    def __init__(self, name: str, metavar: str = "", help: str = "", **settings: Any) -> None:
        self.name = name
        self.settings = {"help": help, **settings} | ({"metavar": metavar} if metavar else {})


class Command(NamedTuple):
    run: Callable[..., int]
    """Its name and its docstring are the command's."""
    required: Sequence[Option] = ()
    optional: Sequence[Option] = ()


INPUTS = Option("inputs", "INPUT", "a file, folder, glob or s3:// address", nargs="+")
STORE = Option("--store", "URI", "the feature store: a folder or an s3:// address")
MODEL = Option("--model", "URI", "a model folder, or a sweep's folder for its best model")
STORE_OR_CACHE = Option("--store", "URI", "the feature store (default: one in your cache)")
MODEL_OR_BUILT_IN = Option("--model", "URI", "a model's or a sweep's folder (default: the built-in model)")
OUT = Option("--out", "URI", "where the result goes")
OVERWRITE = Option(
    "--overwrite", help="also replace what adsray did not write, or has been changed", action="store_true"
)
CONFIG = Option("--config", "PRESET|FILE", "default, paper, or a YAML file of changes")
DESCRIPTIONS = Option("--descriptions", "FILE", "a table of video and description, for models that read one")
SPEECH = [
    Option("--no-speech", help="do not transcribe what is said", action="store_false", dest="speech"),
    Option("--language", "CODE", "of the speech, such as en or zh (default: told from each video)"),
]


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse


def report(summary: dict[str, Any]) -> int:
    show(json.dumps(summary, ensure_ascii=False, indent=1))
    return 1 if summary.get("failed") else 0


def show(text: str) -> None:
    """Always UTF-8, whatever the terminal or pipe is thought to take."""
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()
