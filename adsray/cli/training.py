"""The commands that make a model."""

from typing import Any

import adsray
from adsray.cli.command import (
    CONFIG,
    DESCRIPTIONS,
    INPUTS,
    MODEL,
    OUT,
    OVERWRITE,
    SPEECH,
    STORE,
    Command,
    Option,
    report,
    show,
    whole_number,
)


def train(**options: Any) -> int:
    """Train one model from a store and labels."""
    return report(adsray.train(**options))


def sweep(**options: Any) -> int:
    """Search for the best model on Ray Tune. It lands in OUT/model."""
    return report(adsray.sweep(**options))


def run(**options: Any) -> int:
    """Extract, then sweep. The store is OUT/store unless one is named."""
    return report(adsray.run(**options))


def add_scenes(**options: Any) -> int:
    """Add labelled scenes and new tags to a model, without training."""
    return report(adsray.add_scenes(**options))


def config(config: str = "default") -> int:
    """Print every setting of a preset or a config file."""
    from adsray.training.config import load_config

    show(load_config(config).to_yaml().rstrip())
    return 0


_LABELS = Option(
    "--labels", "FILE", "scenes and tags: the challenge's JSON, CSV, xlsx or a Label Studio export"
)
_SKIP_MISSING = Option(
    "--skip-missing", help="go on without labelled ads that are missing or failed", action="store_true"
)
_TRAINING = [
    _LABELS,
    Option("--interest", "FILE", "a table of interestingness: video, start_s, end_s, score"),
    Option(
        "--interest-from", "MODEL", "borrow this model's interestingness part (default: the built-in one's)"
    ),
    DESCRIPTIONS,
    Option("--tags", "FILE", "the tag list (default: the tags that the labels use)"),
    CONFIG,
    Option("--seed", "N", "default: 0", type=whole_number(0, 2**31)),
    _SKIP_MISSING,
    OVERWRITE,
]
_SWEEPING = [
    *_TRAINING,
    Option("--folds", "FILE", "a table of video and fold (default: 5 balanced folds)"),
    Option("--holdout", help="try each trial on the first fold alone: an 80/20 split", action="store_true"),
    Option("--all-folds", help="stop no trial early", action="store_true"),
    Option("--test", "SHARE|FILE", "ads to keep from search and training, and to score the model on"),
    Option("--space", "FILE", "the search space, in YAML"),
    Option("--trials", "N", "trials for each part (default: 16)", type=whole_number(1, 10_000)),
    Option("--metric", "NAME", "what to maximise in place of map or spearman, such as boundary_f1"),
]
COMMANDS = [
    Command(train, [STORE, OUT], _TRAINING),
    Command(sweep, [STORE, OUT], _SWEEPING),
    Command(run, [INPUTS, OUT], [STORE, *_SWEEPING, *SPEECH]),
    Command(add_scenes, [MODEL, STORE, _LABELS, OUT], [_SKIP_MISSING, OVERWRITE]),
    Command(config, optional=[CONFIG]),
]
