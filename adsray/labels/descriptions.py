"""Tables that say in words what each ad is about."""

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.labels.files import at, read_file
from adsray.labels.table import VIDEO, Column, read_table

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
