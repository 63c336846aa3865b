"""Tag lists, label files, predictions and folds."""

from adsray.labels.folds import assign_folds, read_folds
from adsray.labels.predictions import read_predictions
from adsray.labels.ratings import read_ratings
from adsray.labels.scenes import read_scenes
from adsray.labels.tag_list import read_tags
from adsray.labels.tags import tag_key, tags_of
from adsray.labels.tiling import tile
from adsray.labels.types import LabelledScene, PredictedScene, Rating, Tag
from adsray.labels.videos import match_videos

__all__ = [
    "LabelledScene",
    "PredictedScene",
    "Rating",
    "Tag",
    "assign_folds",
    "match_videos",
    "read_folds",
    "read_predictions",
    "read_ratings",
    "read_scenes",
    "read_tags",
    "tag_key",
    "tags_of",
    "tile",
]
