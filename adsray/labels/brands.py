"""Reads `--brands`: a table of video and brand, or a plain list of names that any video may hold."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.labels.files import at, decode, is_json, reading, trim
from adsray.labels.table import VIDEO, WORKBOOK_STARTS, Column, has_columns, read_table
from adsray.labels.videos import match_videos

BRAND = Column("brand", "brands brandname 品牌 | advertiser")
_VIDEO_FILE = re.compile(r"\.(mp4|mov|mkv|webm|avi|m4v|mxf|mpg)\b", re.IGNORECASE)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Brands:
    of_any: Sequence[str] = ()
    by_video: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, address: Address) -> Self:
        """A video with several names has a row for each."""
        with reading(address) as content:
            if not content.startswith(WORKBOOK_STARTS) and is_json(content):
                raise AdsrayError("is JSON. Give a table of video and brand, or a name on each line")
            if has_columns(content, [VIDEO, BRAND]):
                by_video: dict[str, list[str]] = {}
                for row in read_table(content, [VIDEO, BRAND]).rows:
                    with at(row.place):
                        if name := trim(str(row.get(BRAND))):
                            by_video.setdefault(str(row.need(VIDEO)), []).append(name)
                return cls(by_video=by_video)
            if content.startswith(WORKBOOK_STARTS) or has_columns(content, [BRAND]):
                lines = [str(row.get(BRAND)) for row in read_table(content, [BRAND]).rows]
            else:
                lines = decode(content).splitlines()
                if any(_VIDEO_FILE.search(line) for line in lines):
                    raise AdsrayError("names videos, and so needs a header row with video and brand")
            if not (names := list(dict.fromkeys(filter(None, map(trim, lines))))):
                raise AdsrayError("names no brand")
            return cls(names)

    def by_address(self, videos: Mapping[str, str]) -> dict[str, Sequence[str]]:
        """For each of the videos, which are given as for `match_videos`."""
        found = match_videos(self.by_video, videos)
        if unused := [name for name in self.by_video if name not in found]:
            logger.warning("These brands' videos are not among the inputs:%s", bulleted(unused, most=5))
        return dict.fromkeys(videos, self.of_any) | {found[name]: self.by_video[name] for name in found}
