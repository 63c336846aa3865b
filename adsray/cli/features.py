"""The commands that fetch encoders and fill a store."""

from typing import Any

import adsray
from adsray.cli.command import CONFIG, INPUTS, SPEECH, STORE, Command, report


def extract(**options: Any) -> int:
    """Put the features of videos in a store, on Ray Data."""
    extraction = adsray.extract(**options)
    failed = [failure.model_dump() for failure in extraction.failures]
    videos, skipped = len(extraction.entries), extraction.already_stored
    return report(
        {
            "videos": videos,
            "already_stored": skipped,
            "extracted": videos - skipped - len(failed),
            "failed": failed,
        }
    )


def download(**options: Any) -> int:
    """Fetch the encoders, so that later commands need no network."""
    adsray.download(**options)
    return 0


COMMANDS = [Command(extract, [INPUTS, STORE], [CONFIG, *SPEECH]), Command(download, optional=[CONFIG])]
