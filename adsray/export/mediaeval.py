"""Runs in MediaEval's layout: video,name,decision,confidence."""

import csv
import io
import posixpath
from collections.abc import Iterable, Iterator

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis
from adsray.labels.mediaeval import item_in

INTERESTING_FROM = 0.5


def to_run(analyses: Iterable[Analysis]) -> Iterator[str]:
    """A line for each shot. A file named as the task names a shot or a key frame is one line."""
    seen = set()
    for analysis in analyses:
        for video, name, score in _items(analysis):
            if score is None:
                raise AdsrayError("a MediaEval run needs a model with an interestingness part")
            if (video, name) in seen:
                raise AdsrayError(f"two videos would both be {video},{name}, and a run can hold only one")
            seen.add((video, name))
            line = io.StringIO()
            csv.writer(line, lineterminator="").writerow([video, name, int(score >= INTERESTING_FROM), score])
            yield line.getvalue()


def _items(analysis: Analysis) -> list[tuple[str, str, float | None]]:
    if item := item_in(analysis.video):
        return [(*item, analysis.interestingness)]
    video = posixpath.splitext(analysis.video)[0]
    return [(video, "{}-{}.mp4".format(*s.frames), s.interestingness) for s in analysis.shots if s.frames]
