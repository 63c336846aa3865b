"""The command that finds scenes."""

import sys
from typing import Any

import adsray
from adsray.cli.command import MODEL_OR_BUILT_IN, STORE_OR_CACHE, Command, Option, show, whole_number


def search(words: list[str] | None = None, format: str | None = None, **options: Any) -> int:
    """Find scenes in a store, by words or by an example scene."""
    hits = adsray.search(" ".join(words) if words else None, **options)
    if format == "table" or (not format and sys.stdout.isatty()):
        from adsray.export.terminal import hits_as_table

        show(hits_as_table(hits).rstrip())
    else:
        for hit in hits:
            show(hit.model_dump_json())
    return 0


_OPTIONS = [
    Option(
        "words", "TEXT", "what the scene shows or says, in any language that the encoder knows", nargs="*"
    ),
    Option("--like", "VIDEO@SECONDS", "an example scene, in a file or in a stored video"),
    STORE_OR_CACHE,
    MODEL_OR_BUILT_IN,
    Option("--top", "N", "how many scenes to list (default: 10)", type=whole_number(1, 100_000)),
    Option(
        "--format",
        help="default: a table in a terminal, else jsonl",
        choices=["table", "jsonl"],
        type=str.lower,
    ),
]
COMMANDS = [Command(search, optional=_OPTIONS)]
