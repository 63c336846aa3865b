"""Tables that say in words what each ad is about."""

import logging
from collections.abc import Mapping

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.labels.files import at, read_file
from adsray.labels.table import VIDEO, Column, read_table
from adsray.labels.videos import match_videos

logger = logging.getLogger(__name__)

DESCRIPTION = Column(
    "description", "descriptions summary synopsis storyline 描述 简介", "text about brief copy keywords"
)


def read_descriptions(address: Address) -> dict[str, str]:
    """Each video's description. A row that leaves it empty gives none."""
    content = read_file(address)
    descriptions: dict[str, str] = {}
    with at(address):
        for row in read_table(content, (VIDEO, DESCRIPTION)).rows:
            with at(row.place):
                video, text = str(row.need(VIDEO)), str(row.get(DESCRIPTION))
                if text and descriptions.setdefault(video, text) != text:
                    raise AdsrayError(f"an earlier row describes {video} otherwise. Join the two")
    return descriptions


def descriptions_by_address(descriptions: Mapping[str, str], videos: Mapping[str, str]) -> dict[str, str]:
    found = match_videos(descriptions, videos)
    if unused := [name for name in descriptions if name not in found]:
        logger.warning("These descriptions fit none of the videos:%s", bulleted(unused, most=5))
    return {address: descriptions[name] for name, address in found.items()}
