"""The commands and their options. An option that is left out takes the Python verb's default."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from adsray.cli import commands


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse


_OPTIONS: dict[str, dict[str, Any]] = {
    "store": {"metavar": "URI", "help": "the feature store: a folder or an s3:// address"},
    "model": {"metavar": "URI", "help": "a model folder, or a sweep's folder for its best model"},
    "out": {"metavar": "URI", "help": "where the result goes"},
    "config": {"metavar": "PRESET|FILE", "help": "default, paper, or a YAML file of changes"},
    "labels": {"metavar": "FILE", "help": "scenes and tags: the challenge's JSON, CSV or xlsx"},
    "interest": {"metavar": "FILE", "help": "a table of interestingness: video, start_s, end_s, score"},
    "tags": {"metavar": "FILE", "help": "the tag list (default: the tags that the labels use)"},
    "descriptions": {"metavar": "FILE", "help": "a table of video and description, for models that read one"},
    "interest-from": {"metavar": "MODEL", "help": "borrow this model's interestingness part"},
    "holdout": {"action": "store_true", "help": "try each trial on the first fold alone: an 80/20 split"},
    "folds": {"metavar": "FILE", "help": "a table of video and fold (default: 5 balanced folds)"},
    "space": {"metavar": "FILE", "help": "the search space, in YAML"},
    "trials": {
        "metavar": "N",
        "type": _whole_number(1, 10_000),
        "help": "trials for each part (default: 16)",
    },
    "metric": {
        "metavar": "NAME",
        "help": "what to maximise in place of map or spearman, such as boundary_f1",
    },
    "seed": {"metavar": "N", "type": _whole_number(0, 2**31), "help": "default: 0"},
    "skip-missing": {"action": "store_true", "help": "go on without labelled ads that are missing or failed"},
    "format": {"choices": commands.FORMATS, "type": str.lower, "help": "default: jsonl"},
    "json": {"action": "store_true", "dest": "as_json", "help": "print JSON in place of a table"},
    "host": {"help": "default: 127.0.0.1. Any address beyond loopback needs ADSRAY_API_KEY"},
    "port": {"type": _whole_number(1, 65535), "help": "default: 8000"},
}
_TRAINING = "labels interest interest-from descriptions tags config seed skip-missing"
_SWEEPING = f"{_TRAINING} folds holdout space trials metric"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="adsray", description="Scenes, tags and interestingness of video ads.")
    parser.add_argument("--version", action="version", version=version("adsray"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(command: Any, *, required: str = "", optional: str = "", inputs: str = "") -> ArgumentParser:
        name = command.__name__.replace("_", "-")
        sub = subparsers.add_parser(
            name, help=command.__doc__, description=command.__doc__, argument_default=SUPPRESS
        )
        sub.set_defaults(command=command)
        if inputs:
            sub.add_argument(
                "inputs", nargs=inputs, metavar="INPUT", help="a file, folder, glob or s3:// address"
            )
        for option in [*required.split(), *optional.split()]:
            sub.add_argument(f"--{option}", required=option in required.split(), **_OPTIONS[option])
        return sub

    add(commands.analyze, inputs="*", required="model", optional="store descriptions format out")
    add(commands.extract, inputs="+", required="store", optional="config")
    add(commands.train, required="store out", optional=_TRAINING)
    add(commands.sweep, required="store out", optional=_SWEEPING)
    add(commands.run, inputs="+", required="out", optional=f"store {_SWEEPING}")
    add(commands.add_scenes, required="model store labels out", optional="skip-missing")
    evaluate = add(commands.evaluate, optional="tags json")
    evaluate.add_argument("truth", metavar="TRUTH", help="labelled scenes, or ratings")
    evaluate.add_argument("--interest", action="store_true", help="score the ratings, if TRUTH holds both")
    evaluate.add_argument("predictions", metavar="PREDICTIONS", help="a submission, or what `analyze` prints")
    add(commands.serve, required="model", optional="host port")
    add(commands.demo, optional="out")
    add(commands.download, optional="config")
    add(commands.config, optional="config")
    return parser
