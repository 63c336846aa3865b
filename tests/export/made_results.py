"""Results to export, written by hand or drawn by Hypothesis."""

from itertools import accumulate, pairwise

from hypothesis import strategies as st

from adsray.analysis.facts import with_facts
from adsray.core.errors import VideoError
from adsray.core.results import Analysis, Caption, Failure, Scene, Sentence, Shot, TagScore, Word

FILM, NTSC = 24000 / 1001, 30000 / 1001
RATES = [FILM, 24, 25, NTSC, 30, 50, 60000 / 1001, 60]
FAILURE = Failure.of("song.mp4", VideoError("no_video_track", "only sound"))
AWKWARD = '=1+1, "a" <b>&amp; --> $5 [red]:cat: \x1b[2J\x9b\u202e\r\n\n002 新品\u2028003'


def result(video="spot.mp4", ends_s=(2, 5), tags=({"story": 0.9}, {"end_card": 0.8}), cuts_s=(), **fields):
    scenes = [
        Scene(
            start_s=start_s,
            end_s=end_s,
            confidence=0.75,
            interestingness=0.5,
            tags=[TagScore(name=name, score=score) for name, score in scores.items()],
        )
        for (start_s, end_s), scores in zip(pairwise([0, *ends_s]), tags, strict=True)
    ]
    shots = [Shot(start_s=s, end_s=e, keyframe_s=s) for s, e in pairwise([0, *cuts_s, ends_s[-1]])]
    usual = {"width": 720, "height": 1280, "fps": 25, "interestingness": 0.5, "captions": []}
    return with_facts(
        Analysis(video=video, duration_s=ends_s[-1], scenes=scenes, shots=shots, **usual | fields)
    )


def sentence(text, start_s, end_s):
    step_s = (end_s - start_s) / len(text.split())
    words = [
        Word(start_s=start_s + at * step_s, end_s=start_s + (at + 1) * step_s, text=word)
        for at, word in enumerate(text.split())
    ]
    return Sentence(start_s=start_s, end_s=end_s, text=text, words=words)


def saying(text):
    """Its name, a tag and a caption all hold the text."""
    captions = [Caption(start_s=0, end_s=1, text=text)]
    return result(f"{text}.mp4", tags=({text: 0.9}, {}), captions=captions, speech=[])


STILL = result("still.jpg", ends_s=[0], tags=[{}], fps=None)


@st.composite
def results_in_frames(draw):
    """A result of up to half an hour at 24 fps, and the frames at which its scenes meet."""
    fps = draw(st.sampled_from(RATES))
    edges = [0, *accumulate(draw(st.lists(st.integers(1, 3600), min_size=1, max_size=12)))]
    scores = st.dictionaries(st.sampled_from(["story", "people", "推广页"]), st.sampled_from([0.1, 0.5, 0.9]))
    return result(ends_s=[e / fps for e in edges[1:]], tags=[draw(scores) for _ in edges[1:]], fps=fps), edges
