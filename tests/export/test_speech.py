import csv
import io

import pyarrow.parquet as pq
import pytest
import webvtt

from adsray.core.errors import AdsrayError
from adsray.core.results import Sentence, Word
from adsray.export.formats import write_results
from adsray.export.terminal import to_table
from adsray.export.timelines import to_srt
from tests.export.made_results import AWKWARD, FAILURE, result, sentence

SPOKEN = result(language="en", speech=[sentence("=Try it today", 1, 2.8), sentence("Now!", 4.5, 4.7)])


def test_a_scene_has_the_words_that_are_said_in_it(tmp_path):
    results = [SPOKEN, result(speech=[]), result(), FAILURE]
    write_results(results, out=tmp_path / "a.parquet")
    cells = pq.read_table(tmp_path / "a.parquet")["speech"].to_pylist()
    assert cells == [["=Try it"], ["today", "Now!"], [], [], None, None, None]
    write_results(results, "ads-csv", tmp_path / "a.csv")
    first, *_ = csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig")))
    assert (first["language"], first["speech"]) == ("en", "'=Try it today | Now!")
    assert "today Now!" in to_table(SPOKEN, 100)


def test_subtitles_are_short_plain_and_in_order(tmp_path):
    long = sentence("<i>one</i> {\\an8} --> " + "word " * 30, 0, 4)
    write_results([result(speech=[long, sentence("Now!", 4.5, 4.7)])], out=tmp_path / "a.srt")
    cues = webvtt.from_srt(str(tmp_path / "a.srt"))
    assert all(len(cue.lines) <= 2 and max(map(len, cue.lines)) <= 42 for cue in cues)
    text = " ".join(cue.raw_text for cue in cues)
    assert (text.count("word"), set(text) & set("<>{\\")) == (30, set())
    times = [time for cue in cues for time in (cue.start, cue.end)]
    assert times == sorted(times)
    assert times[-2:] == ["00:00:04.500", "00:00:05.000"]


def test_no_word_can_steer_a_terminal_or_start_a_cue():
    words = [Word(start_s=0, end_s=1, text=AWKWARD)]
    subtitles = to_srt(result(speech=[Sentence(start_s=0, end_s=1, text=AWKWARD, words=words)]))
    assert (subtitles.count("\n"), subtitles.count("-->"), subtitles.count("\x1b")) == (4, 1, 0)


def test_silence_has_no_subtitle_and_speech_that_is_not_known_is_refused():
    assert to_srt(result(speech=[])) == ""
    with pytest.raises(AdsrayError, match="speech was not extracted"):
        to_srt(result())
