import datetime
import json

import fsspec
import pytest

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import LabelledScene, files, read_scenes, table
from adsray.labels.times import seconds

SCENES = {
    "a.mp4": [LabelledScene(Span(0, 4.5), ("story", "café")), LabelledScene(Span(4.5, 65), ("商品/对比",))],
    "b.mp4": [LabelledScene(Span(0, 9), ("story",))],
}
HEADER = "video,start,end,tags\n"
CLEAN = HEADER + 'a.mp4,0,4.5,"story,café"\na.mp4,4.5,65,商品/对比\nb.mp4,0,9,story\n'
FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n").replace('"\xa0', '" '),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "title, blank rows and a total": "Spring ads, v2\n\n" + CLEAN + ",,,\nTotal,4.5,78.5,\n",
    "two files joined": CLEAN.replace("b.mp4", "\ufeff" + HEADER + "b.mp4"),
    "unquoted tags": CLEAN.replace('"', ""),
    "pandas list": CLEAN.replace('"story,café"', "\"['story', 'café']\""),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "named once": CLEAN.replace("a.mp4,4.5", ",4.5"),
    "a row a tag": HEADER + "a.mp4,4.5,65,商品/对比\na.mp4,0,4.5,story\nb.mp4,0,9,story\na.mp4,0,4.5,café",
    "decimal commas": "sep=;\nFile Name;Start (s);End (s);Labels\n"
    "a.mp4;0;4,5;story, café\na.mp4;4,5;65;商品/对比\nb.mp4;0;9;story",
    "clock times and tag columns": "\tTag 1\tTag 2\tTime In\tTime Out\tAd\tNote\n"
    "0\tstory\tcafé\t0:00\t0:04.5\ta.mp4\n"
    "1\t商品/对比\t-\t4.5 s\t00:01:05\ta.mp4\tok\n2\tstory\t\t0\t0:09\tb.mp4",
    "milliseconds and durations": "video,startMs,duration_ms,tags\n"
    "a.mp4,0,4500,story|café\na.mp4,4500,60500,商品/对比\nb.mp4,0,9000,story",
    "frames": "video,start_frame,end_frame,fps,tags\n"
    "a.mp4,0,108,24,story;café\na.mp4,00:00:04:12,00:01:05:00,24,商品/对比\nb.mp4,0,225,25,story",
}


def challenge_json(number=float):
    def entry(scene):
        return {"segment": [*map(number, scene.span)], "labels": scene.tags}

    return json.dumps(
        {video: {"annotations": [*map(entry, scenes[::-1])]} for video, scenes in SCENES.items()}
    )


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_a_table_reads_the_same_however_it_is_saved(write, content):
    assert read_scenes(write(content)) == SCENES


@pytest.mark.parametrize("number", [float, str])
def test_challenge_json(write, number):
    assert read_scenes(write(challenge_json(number))) == SCENES


def test_any_storage_address():
    fsspec.filesystem("memory").pipe_file("/scenes.csv", CLEAN.encode())
    assert read_scenes("memory://scenes.csv") == SCENES


def test_a_workbook_with_time_cells_merged_cells_and_other_sheets(workbook):
    def edit(sheet):
        sheet.merge_cells("A3:A4")
        sheet["C4"].number_format = "h:mm"  # What Excel makes of a typed 1:05.
        sheet["XFD1048576"].number_format = "0.0"

    rows = [
        ["Spring ads"],
        ["Video", "Start", "End", "Tags"],
        ["a.mp4", 0, datetime.time(0, 0, 4, 500_000), "story\ncafé"],
        [None, 4.5, datetime.time(1, 5), "商品/对比"],
        ["b.mp4", "0", datetime.timedelta(seconds=9), "story"],
    ]
    assert read_scenes(workbook(edit, scenes=rows, folds=[["video", "fold"], ["a.mp4", 1]])) == SCENES


def test_tags_in_merged_cells_belong_to_each_row(workbook):
    rows = [["video", "start", "end", "tags"], ["a", 0, 1, "story"], ["a", 1, 2]]
    scenes = read_scenes(workbook(lambda sheet: sheet.merge_cells("D2:D3"), scenes=rows))
    assert [scene.tags for scene in scenes["a"]] == [("story",), ("story",)]


def test_two_sheets_of_scenes_are_ambiguous(workbook):
    rows = [["video", "start", "end", "tags"], ["a", 0, 1, "story"]]
    with pytest.raises(AdsrayError, match="'old', 'new'"):
        read_scenes(workbook(old=rows, new=rows))


def test_a_tag_takes_its_usual_spelling_with_a_warning(write, caplog):
    scenes = read_scenes(write(HEADER + "a,0,1,End Card\na,1,2,end_card\na,2,3, end_card"))
    assert {scene.tags for scene in scenes["a"]} == {("end_card",)}
    assert "'End Card' is read as 'end_card'" in caplog.text


@pytest.mark.parametrize(("other", "total"), [("a.mp4", "Total"), ("a", "Total"), ("a.mp4", "average")])
def test_an_ad_may_be_named_like_a_sum(write, other, total):
    scenes = read_scenes(write(HEADER + f"{other},0,4,story\n{total},0,2,\n{total},2,5,story"))
    assert len(scenes[total]) == 2


@pytest.mark.parametrize("slip", ["poeple", "peple", "peopple", "peopke"])
def test_a_rare_tag_that_is_one_slip_from_a_common_one_is_remarked(write, caplog, slip):
    rows = "".join(f"a,{n},{n + 1},people;indoor;step1;室内场景;car\n" for n in range(5))
    read_scenes(write(HEADER + rows + f"b,0,1,{slip};outdoor;step2;室外场景;cat"))
    [warning] = caplog.messages
    assert f"{slip!r} (b) is a tag of its own. Is it a slip for 'people'?" in warning


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows below"),
        ("a.mp4,0,4,story", "lacks a header row"),
        ("video,start,end,what\na,0,1,x", "row 1: .* no column named tags"),
        ("video,start,tags\na,0,x", "none named end"),
        ("video,start,end,end,tags\na,0,1,2,x", "could each be the end"),
        (HEADER + "\na,0,soon,x", "row 3: 'soon' is not a time"),
        (HEADER + "a,0,,x", "row 2: the end is missing"),
        (HEADER + "a,5,4,x", "row 2: ends at 4 s"),
        (HEADER + "a,-1,4,x", "row 2: starts before the video"),
        (HEADER + "a,0,24:25:00,x", "minutes for hours"),
        (HEADER + "a,0,00:00:04:12,x", "row 2: .* no frame rate"),
        (HEADER + "a,0,4,5,story", "row 2: 'story' stands under no heading"),
        (HEADER + "a,0,4,x\na,4,9,x\n,0,3,x", "row 4: the video is missing"),
        (HEADER + 'a,0,4,"x\na,4,9,y', "row 2: a quote is opened"),
        (HEADER + 'a,0,4,"x\na,4,9,"y,z"\na,9,12,x', "row 2: a quote is opened"),
        (CLEAN.encode("gbk"), "line 2 is not UTF-8"),
        (b"PAR1\x15\x04", "is Parquet"),
        ('{"video": "a", "scenes": [], "shots": []}\n' * 2, "holds results, not labels"),
        (b"PK\x03\x04 cut short", "cannot be opened"),
        ('{"a": {"annotations": [}}', "line 1, column 24"),
        ('{"a": {"annotations": []}, "a": {"annotations": []}}', "'a' appears twice"),
        ('{"a": {"result": []}}', "a: has no list named 'annotations'"),
        ('{"a": {"annotations": [{"segment": [0, NaN], "labels": []}]}}', "a, scene 1: segment"),
        ('{"a": {"annotations": [{"segment": [0, 1]}]}}', "a, scene 1: labels"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(HEADER + "a,0,1,x\n" * 2001, "a: has 2001 scenes", id="long"),
    ],
)
def test_a_fault_is_reported_with_the_file_and_the_place(write, content, message):
    with pytest.raises(AdsrayError, match=rf"labels\.csv: .*{message}"):
        read_scenes(write(content))


@pytest.mark.parametrize(("module", "limit"), [(files, "MAX_FILE_MB"), (table, "MAX_TABLE_MB")])
def test_files_past_the_size_limits_are_refused(write, workbook, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    for path in (write(CLEAN), workbook(scenes=[["video"]])):
        with pytest.raises(AdsrayError, match="limit"):
            read_scenes(path)


@pytest.mark.parametrize(
    ("text", "fps", "expected_s"),
    [
        ("1m 5.5s", "", 65.5),
        ("00:01:05,500", "", 65.5),
        ("75:00", "", 4500),
        ("250 ms", "", 0.25),
        ("00:00:10:00", "23,976", 10.01),
        ("00:01:00;02", "29.97", 1800 * 1.001 / 30),
        ("00:10:00;00", "29.97 fps", 17982 * 1.001 / 30),
    ],
)
def test_times(text, fps, expected_s):
    assert seconds(text, fps=fps) == pytest.approx(expected_s)


@pytest.mark.parametrize("text", ["1:75", "1 5", "1.2.3", "nan", "00:00:01:25", ""])
def test_what_is_no_time(text):
    with pytest.raises(AdsrayError):
        seconds(text, fps="25")
