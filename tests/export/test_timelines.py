import html
from itertools import pairwise

import opentimelineio as otio
import pytest
import webvtt
from hypothesis import given, settings

from adsray.core.errors import AdsrayError
from adsray.export.text import one_line
from adsray.export.timelines import timecode_rate, to_edl, to_otio, to_vtt
from tests.export.made_results import AWKWARD, FILM, NTSC, result, results_in_frames, saying


def otio_clips(analysis):
    return otio.adapters.read_from_string(to_otio(analysis), "otio_json").tracks[0]


def edl_clips(analysis):
    rate = timecode_rate(analysis.fps)
    return otio.adapters.read_from_string(to_edl(analysis), "cmx_3600", rate=rate).tracks[0]


def frames(time_range):
    return time_range.start_time.value, time_range.end_time_exclusive().value


@pytest.mark.parametrize("read", [otio_clips, edl_clips])
@settings(derandomize=True, deadline=None)
@given(drawn=results_in_frames())
def test_opentimelineio_reads_back_the_same_frames(read, drawn):
    analysis, edges = drawn
    clips = read(analysis)
    assert [frames(clip.source_range) for clip in clips] == list(pairwise(edges))
    assert [frames(clip.range_in_parent()) for clip in clips] == list(pairwise(edges))
    assert {clip.duration().rate for clip in clips} == {analysis.fps}


@pytest.mark.parametrize(
    ("fps", "mode", "end"), [(FILM, "NON-DROP", "00:09:59:10"), (NTSC, "DROP", "00:10:00;00")]
)
def test_ten_minutes_in_timecode(fps, mode, end):
    lines = to_edl(result(ends_s=[600], tags=[{}], fps=fps)).splitlines()
    assert (lines[1], lines[3].split()[-1]) == (f"FCM: {mode} FRAME", end)


@pytest.mark.parametrize(("fps", "rate"), [(15, 30), (12.5, 25), (120, 60), (15000 / 1001, NTSC), (1, 24)])
def test_a_rate_without_timecode_keeps_its_times(fps, rate):
    clips = edl_clips(result(ends_s=[100 / fps, 300 / fps], fps=fps))
    assert clips[0].duration().rate == rate
    assert [clip.duration().to_seconds() for clip in clips] == pytest.approx([100 / fps, 200 / fps])


def test_a_scene_shorter_than_a_frame_leaves_no_gap():
    clips = otio_clips(result(ends_s=[2, 2.01, 5], tags=[{}] * 3))
    assert [frames(clip.source_range) for clip in clips] == [(0, 50), (50, 125)]


@pytest.mark.parametrize("read", [otio_clips, edl_clips])
@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("/ads/a #1.mp4", "file:///ads/a%20%231.mp4"),
        ("s3://b/a b.mp4", "s3://b/a%20b.mp4"),
        (None, "spot.mp4"),
    ],
)
def test_clips_point_at_the_video(read, source, url):
    clips = read(result(source=source))
    assert {clip.media_reference.target_url for clip in clips} == {url}


def test_text_stays_text():
    analysis, shown = saying(AWKWARD), one_line(AWKWARD)
    first, _ = edl_clips(analysis)
    assert first.name == f"{shown}.mp4"
    assert list(first.metadata["cmx_3600"]["comments"])[1:] == [f"TAGS: {shown}", f"CAPTION: {shown}"]
    first, _ = otio_clips(analysis)
    assert list(first.metadata["adsray"]["captions"]) == [AWKWARD]
    assert [html.unescape(cue.raw_text) for cue in webvtt.from_string(to_vtt(analysis))] == [shown, "Scene 2"]


def test_chapters():
    cues = webvtt.from_string(to_vtt(result(ends_s=[59.9996, 3723.004])))
    assert [(cue.start, cue.end, cue.text) for cue in cues] == [
        ("00:00:00.000", "00:01:00.000", "story"),
        ("00:01:00.000", "01:02:03.004", "end_card"),
    ]


def test_a_frame_rate_is_never_guessed():
    with pytest.raises(AdsrayError, match="has no frame rate"):
        to_otio(result(fps=None))


@pytest.mark.parametrize(
    ("fps", "timecode", "mode", "ends"),
    [
        (25, "10:00:00:00", "NON-DROP", "10:00:00:00 10:00:02:00"),
        (FILM, "00:59:59:23", "NON-DROP", "00:59:59:23 01:00:01:23"),
        (NTSC, "01:00:59;00", "DROP", "01:00:59;00 01:01:01;02"),
        (NTSC, "01:01:00;02", "DROP", "01:01:00;02 01:01:02;02"),
        (NTSC, "01:00:59:00", "NON-DROP", "01:00:59:00 01:01:01:00"),
        (2 * NTSC, "01:00:59;00", "DROP", "01:00:59;00 01:01:01;04"),
        (15, "10:00:00:07", "NON-DROP", "10:00:00:14 10:00:02:14"),
        (25, "23:59:59;00", "NON-DROP", "23:59:59:00 00:00:01:00"),
    ],
)
def test_an_edl_starts_from_the_files_timecode(fps, timecode, mode, ends):
    lines = to_edl(result(fps=fps, timecode=timecode)).splitlines()
    assert (lines[1], lines[3][-47:]) == (f"FCM: {mode} FRAME", f"{ends} {ends}")


@pytest.mark.parametrize(
    ("fps", "timecode", "first"),
    [(25, "10:00:00:00", 900_000), (NTSC, "01:00:00;00", 107_892), (NTSC, "01:00:00:00", 108_000)],
)
def test_both_timelines_read_back_from_the_files_timecode(fps, timecode, first):
    analysis = result(fps=fps, timecode=timecode)
    timeline = otio.adapters.read_from_string(to_otio(analysis), "otio_json")
    clip = timeline.tracks[0][0]
    assert timeline.global_start_time.value == frames(clip.available_range())[0] == first
    assert frames(clip.source_range) == frames(edl_clips(analysis)[0].source_range)
    assert frames(clip.source_range) == (first, first + round(2 * fps))


@pytest.mark.parametrize(("channels", "in_otio", "in_edl"), [(0, 0, 0), (None, 0, 0), (1, 1, 1), (6, 1, 2)])
def test_the_sound_is_cut_with_the_picture(channels, in_otio, in_edl):
    analysis = result(sound_channels=channels)
    for timeline, tracks in [
        (otio.adapters.read_from_string(to_otio(analysis), "otio_json"), in_otio),
        (otio.adapters.read_from_string(to_edl(analysis), "cmx_3600", rate=25), in_edl),
    ]:
        cuts = [[frames(clip.source_range) for clip in track] for track in timeline.audio_tracks()]
        assert cuts == [[(0, 50), (50, 125)]] * tracks
