"""Made-up results, with or without a video behind them."""

import json
import re
from itertools import pairwise

from adsray.analysis.facts import with_facts
from adsray.core.results import Analysis, Caption, Scene, Shot, TagScore

HOSTILE = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp;\u2028${x}{0}"


def result(name="spot.mp4", tags=(["story"], ["product_shot"], ["end_card"]), scene_s=2, score=0.5, **fields):
    """A scene for each list of tags, and two shots in each scene."""
    ends_s = [index * scene_s / 2 for index in range(2 * len(tags) + 1)]
    scenes = [
        Scene(
            start_s=start_s,
            end_s=end_s,
            confidence=1,
            interestingness=score,
            tags=[TagScore(name=tag, score=0.9) for tag in names],
        )
        for (start_s, end_s), names in zip(pairwise(ends_s[::2]), tags, strict=True)
    ]
    shots = [
        Shot(start_s=start_s, end_s=end_s, keyframe_s=(start_s + end_s) / 2, interestingness=score)
        for start_s, end_s in pairwise(ends_s)
    ]
    usual = {
        "width": 96,
        "height": 64,
        "captions": [caption("New this week")],
        "scenes": scenes,
        "shots": shots,
    }
    return with_facts(Analysis(video=name, duration_s=ends_s[-1], interestingness=score, **usual | fields))


def caption(text, start_s=2.5):
    return Caption(start_s=start_s, end_s=start_s + 1, text=text)


def data_in(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
