from typing import NamedTuple

import numpy as np
import pytest

from adsray.core.errors import VideoError
from adsray.core.time import clip_count
from adsray.media.decoding import VideoPass
from adsray.media.timeline import Timeline
from adsray.media.types import SAMPLE_RATE


class Read(NamedTuple):
    pictures: list
    timeline: Timeline
    sound: np.ndarray


def pictures_of(video, rate=2):
    return [frame.picture for frame in video.frames() for _ in range(frame.samples(rate))]


def read(path, reader="pyav", threads=1):
    """A whole pass, held to what every video must satisfy."""
    with VideoPass(path, reader=reader, threads=threads) as video:
        pictures, timeline, sound = pictures_of(video), video.timeline(), video.sound()
    assert len(pictures) == clip_count(timeline.duration_s)
    assert len({picture.shape for picture in pictures}) == 1
    assert all(picture.dtype == np.uint8 and picture.flags.c_contiguous for picture in pictures)
    assert (sound.dtype, len(sound)) == (np.float32, round(timeline.duration_s * SAMPLE_RATE))
    assert timeline.frame_times_s[0] == timeline.frame_change[0] == 0
    assert (np.diff(timeline.frame_times_s, append=timeline.duration_s) > 0).all()
    assert timeline.frame_change.shape == timeline.frame_times_s.shape
    return Read(pictures, timeline, sound)


def refusal(path, reader="pyav", threads=1):
    with pytest.raises(VideoError) as caught:
        read(path, reader, threads)
    return caught.value
