"""Gathers the commands into one parser."""

from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version

from adsray.cli import analysis, demo, features, search, serving, training


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="adsray", description="Scenes, tags and interestingness of video ads.")
    parser.add_argument("--version", action="version", version=version("adsray"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for group in (analysis, search, features, training, serving, demo):
        for run, required, optional in group.COMMANDS:
            name = run.__name__.replace("_", "-")
            sub = subparsers.add_parser(
                name, help=run.__doc__, description=run.__doc__, argument_default=SUPPRESS
            )
            sub.set_defaults(command=run)
            for option in required:
                sub.add_argument(option.name, **option.settings).required = True
            for option in optional:
                sub.add_argument(option.name, **option.settings)
    return parser
