from contextlib import suppress

import fsspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import AdsrayError
from adsray.labels import read_folds, read_predictions, read_ratings, read_scenes, read_tags

TABLE = 'video,start,end,fps,fold,score,tags\na,0,0:04.5,25,0,2.5,"x,y"\nb,1,00:00:09:12,25,1,3,x\n'
JSON = '{"a": {"%s": [{"segment": [0, "4.5"], "labels": ["x"], "scores": [0.5]}]}}'
EXPORT = (
    '[{"data": {"video": "/data/local-files/?d=a.mp4", "fps": 25}, "annotations": [{"result": [{"value": '
    '{"ranges": [{"start": 1, "end": 90}, {"start": 9, "end": 20}], "timelinelabels": ["x"]}}]}]}]'
)
SAMPLES = [
    (read_scenes, EXPORT),
    (read_scenes, TABLE),
    (read_scenes, JSON % "annotations"),
    (read_ratings, TABLE),
    (read_folds, TABLE),
    (read_predictions, JSON % "result"),
    (read_tags, "name,description\nx,a plot\ny,\n"),
    (read_tags, "0,x,a plot\n1,y,a box\n"),
    (read_predictions, "video,start,end,confidence,error_message,score_x\na,0,4,0.5,,0.9\nb,,,,bad,\n"),
    (read_tags, "x\t0\ny\t1\n"),
]
typed = st.sampled_from([*'",;:.-%\t\n\r\0 []{}09e²٣\ufeff', "", "null", "1e999", "9" * 400])
edits = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 4), typed), min_size=1, max_size=4)


@pytest.mark.parametrize(("read", "text"), SAMPLES)
@settings(derandomize=True, deadline=None, max_examples=100)
@given(edits=edits)
def test_a_damaged_file_gives_a_result_or_a_message_but_never_a_crash(read, text, edits):
    for place, length, new in edits:
        start = place * len(text) // 100
        text = text[:start] + new + text[start + length :]
    fsspec.filesystem("memory").pipe_file("/damaged", text.encode())
    with suppress(AdsrayError):
        assert read("memory://damaged")
