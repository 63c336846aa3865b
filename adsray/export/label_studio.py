"""Results as Label Studio tasks, for people to correct. `adsray.labels.label_studio` reads them back."""

import html
import json
import logging
import math
import os
from collections.abc import Iterable
from pathlib import PurePath
from statistics import fmean
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

from adsray.core import storage
from adsray.core.errors import UsageError, bulleted
from adsray.core.results import Analysis, Scene
from adsray.export.text import one_line
from adsray.export.timelines import FramedScene, framed_scenes, rate_of
from adsray.labels.label_studio import NAME_KEY
from adsray.labels.tags import NO_TAG

ROOT_VARIABLE = "LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT"
"""Label Studio's own setting: the folder that its local addresses start from."""

_PLAYABLE = (".mp4", ".m4v", ".mov", ".webm")
_CONFIG = """\
<View>
  <TimelineLabels name="scenes" toName="video" choice="multiple">
{labels}
  </TimelineLabels>
  <Video name="video" value="$video" frameRate="$fps" height="420" timelineHeight="200"/>
</View>
"""

logger = logging.getLogger(__name__)


def to_project(analyses: Iterable[Analysis]) -> tuple[str, str]:
    """The tasks as JSON, least certain first, and their labelling config."""
    tasks, tags, unplayable = [], set[str](), []
    for analysis in analyses:
        tasks.append(_task(analysis))
        tags.update(one_line(tag.name) for scene in analysis.scenes for tag in scene.tags)
        if not analysis.video.lower().endswith(_PLAYABLE):
            unplayable.append(one_line(analysis.video))
    if unplayable:
        logger.warning("Browsers may not play these. Save them as H.264 MP4:%s", bulleted(unplayable, most=5))
    tasks.sort(key=lambda task: task["predictions"][0]["score"])
    lines = ",\n".join(json.dumps(task, ensure_ascii=False) for task in tasks)
    labels = map(_label, [*sorted(tags - {NO_TAG}), NO_TAG])
    return f"[\n{lines}\n]\n", _CONFIG.format(labels="\n".join(labels))


def _label(tag: str) -> str:
    # Label Studio would show "$5 off" as the task's field named 5.
    shown = f" html={quoteattr(html.escape(tag).replace('$', '&#36;'))}" if "$" in tag else ""
    return f"    <Label value={quoteattr(tag)}{shown}/>"


def certainty(analysis: Analysis) -> float:
    """How likely one of an ad's scenes is to need no correction, as the model sees it."""
    return fmean(map(_scene_certainty, analysis.ad_scenes))


def _scene_certainty(scene: Scene) -> float:
    return scene.confidence * math.prod(max(tag.score, 1 - tag.score) for tag in scene.tags)


def _task(analysis: Analysis) -> dict[str, Any]:
    fps = max(rate_of(analysis), 1)  # Label Studio takes a smaller number for seconds a frame.
    regions = [_region(framed) for framed in framed_scenes(analysis, fps)]
    return {
        "data": {"video": _address(analysis.source or analysis.video), NAME_KEY: analysis.video, "fps": fps},
        "predictions": [{"model_version": "adsray", "score": certainty(analysis), "result": regions}],
    }


def _region(framed: FramedScene) -> dict[str, Any]:
    """Label Studio counts frames from 1, and includes the last."""
    return {
        "id": f"scene{framed.number}",
        "from_name": "scenes",
        "to_name": "video",
        "type": "timelinelabels",
        "score": round(_scene_certainty(framed.scene), 6),
        "value": {
            "ranges": [{"start": framed.frames.start + 1, "end": framed.frames.stop}],
            "timelinelabels": [one_line(tag) for tag in framed.scene.present_tags] or [NO_TAG],
        },
    }


def _address(source: str) -> str:
    """Label Studio signs a bucket's address itself, and serves a local file under an address of its own."""
    if "://" in source and not source.startswith("file://"):
        return source.replace("gcs://", "gs://", 1)
    path = PurePath(storage.absolute(source))
    root = storage.absolute(os.environ.get(ROOT_VARIABLE) or path.anchor)
    if not path.is_relative_to(root):
        raise UsageError(f"Label Studio could not serve {path}, which is outside {ROOT_VARIABLE}={root}")
    return f"/data/local-files/?d={quote(path.relative_to(root).as_posix())}"
