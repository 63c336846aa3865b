import csv

import pyarrow.parquet as pq
import pytest

from adsray.export import rows
from adsray.export.formats import write_results
from adsray.labels import read_scenes
from tests.export.made_results import AWKWARD, FAILURE, result, saying

RESULTS = [
    FAILURE,
    result(tags=[{"story": 0.9, "people": 0.6}, {"end_card": 0.8, "animal": 0.1}], cuts_s=[1, 2, 4]),
    result("b.mp4", ends_s=[3], tags=[{"duration": 0.7}]),
]


@pytest.fixture
def table(tmp_path):
    def table(format, results=RESULTS):
        write_results(results, format, tmp_path / "table")
        if format.endswith("parquet"):
            return pq.read_table(tmp_path / "table").to_pylist()
        with (tmp_path / "table").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return table


def filled(row):
    return {column: cell for column, cell in row.items() if cell is not None}


def test_a_row_a_scene(table):
    failed, first, *others = map(filled, table("parquet"))
    assert failed == {"video": "song.mp4", "error": "no_video_track", "error_message": "song.mp4: only sound"}
    assert first == (
        {"video": "spot.mp4", "scene": 1, "start_s": 0, "end_s": 2, "duration_s": 2}
        | {"confidence": 0.75, "interestingness": 0.5, "tags": ["story", "people"], "captions": []}
        | {"part": "ad"}
        | {"score_people": 0.6, "score_story": 0.9}
    )
    assert [(row["video"], row["scene"]) for row in others] == [("spot.mp4", 2), ("b.mp4", 1)]


def test_a_row_an_ad(table):
    failed, spot, other = map(filled, table("ads-parquet"))
    assert list(failed) == ["video", "error", "error_message"]
    assert spot == (
        {"video": "spot.mp4", "duration_s": 5, "width": 720, "height": 1280, "fps": 25}
        | {"interestingness": 0.5, "scenes": 2, "shots": 4}
        | {"first_cut_s": 1, "mean_shot_s": 1.25, "end_card_s": 2, "ad_start_s": 0, "ad_end_s": 5}
        | {"seconds_story": 2, "seconds_people": 2, "seconds_end_card": 3}
        | {"seconds_animal": 0, "seconds_duration": 0}
    )
    assert (other["seconds_duration"], other["seconds_story"]) == (3, 0)


@pytest.mark.parametrize("layout", ["", "ads-"])
def test_csv_and_parquet_agree_over_many_pieces(table, layout, monkeypatch):
    def text(cell):
        return "" if cell is None else "; ".join(cell) if isinstance(cell, list) else str(cell)

    monkeypatch.setattr(rows, "_CELLS_AT_ONCE", 5000)
    many = RESULTS * 500
    typed = [{column: text(cell) for column, cell in row.items()} for row in table(f"{layout}parquet", many)]
    assert table(f"{layout}csv", many) == typed


def test_no_cell_is_a_formula_and_parquet_keeps_the_text(table):
    [row, _] = table("csv", [saying(AWKWARD)])
    assert (row["video"], row["tags"], row["captions"]) == (f"'{AWKWARD}.mp4", f"'{AWKWARD}", f"'{AWKWARD}")
    [row, _] = table("parquet", [saying(AWKWARD)])
    assert (row["video"], row["tags"], row["captions"]) == (f"{AWKWARD}.mp4", [AWKWARD], [AWKWARD])


def test_the_csv_of_scenes_is_a_label_file(tmp_path):
    write_results(RESULTS[1:], out=tmp_path / "scenes.csv")
    assert read_scenes(tmp_path / "scenes.csv") == {
        "spot.mp4": [((0, 2), ("story", "people")), ((2, 5), ("end_card",))],
        "b.mp4": [((0, 3), ("duration",))],
    }
