"""Tag lists, label files, predictions and folds."""

from adsray.labels.folds import assign_folds, read_folds
from adsray.labels.mediaeval import with_own_files
from adsray.labels.predictions import read_predicted_ratings, read_predictions
from adsray.labels.ratings import holds_ratings, in_seconds, read_ratings
from adsray.labels.scenes import read_scenes, tile
from adsray.labels.tags import read_tags, tag_key, tags_of
from adsray.labels.types import LabelledScene, PredictedScene, Rating, Tag
from adsray.labels.videos import match_videos, read_descriptions, read_video_list

__all__ = [
    "LabelledScene",
    "PredictedScene",
    "Rating",
    "Tag",
    "assign_folds",
    "holds_ratings",
    "in_seconds",
    "match_videos",
    "read_descriptions",
    "read_folds",
    "read_predicted_ratings",
    "read_predictions",
    "read_ratings",
    "read_scenes",
    "read_tags",
    "read_video_list",
    "tag_key",
    "tags_of",
    "tile",
    "with_own_files",
]
