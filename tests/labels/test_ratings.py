import pytest

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import Rating, read_ratings


def column(cells, separator="\t"):
    return f"video{separator}score\n" + "".join(f"{n}.mp4{separator}{cell}\n" for n, cell in enumerate(cells))


def test_spans_and_whole_ads(write):
    path = write("video,start_s,end_s,score\na,4,9,2\na,0,4,3.5\na,,,4\na,0,4,3.5")
    assert read_ratings(path) == {"a": [Rating(None, 4), Rating(Span(0, 4), 3.5), Rating(Span(4, 9), 2)]}


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["Yes", "no", "TRUE", "0"], [1, 0, 1, 0]),
        (["2.347", "3"], [2.347, 3]),
        (["2,347", "0,5", "−1"], [2.347, 0.5, -1]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["1.234", "1.234.567", "12 000"], [1234, 1234567, 12000]),
        (["2.5 %", "1e-3"], [0.025, 0.001]),
    ],
)
def test_scores(write, cells, scores):
    assert [rating.score for [rating] in read_ratings(write(column(cells))).values()] == scores


@pytest.mark.parametrize(("first", "kept"), [("a.mp4", False), ("a", True)])
def test_a_row_named_total_is_a_sum_only_below_the_names_of_files(write, caplog, first, kept):
    assert ("Total" in read_ratings(write(f"video,score\n{first},3\nTotal,3"))) is kept
    assert ("'Total' is left out" in caplog.text) is not kept


def test_a_vague_heading_is_remarked(write, caplog):
    read_ratings(write("video,views,likes\na,3,1"))
    assert "No column is headed 'score', so 'views' is read" in caplog.text


def test_a_workbooks_numbers_are_never_in_doubt(workbook):
    path = workbook(ratings=[["Ad", "Rating (1-5)"], ["a", 2.347], ["b", "2,5"]])
    assert read_ratings(path) == {"a": [Rating(None, 2.347)], "b": [Rating(None, 2.5)]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column(["987", "1,234"]), "row 3: '1,234' could be 1.234 or 1234"),
        (column(["987", "1.234"], ";"), "row 3: '1.234' could be"),
        (column(["2,5"], ","), "row 2: '5' stands under no heading"),
        (column(["3", ""]), "row 3: the score is missing"),
        (column(["NaN"]), "neither a number"),
        (column(["1e999"]), "neither a number"),
        (column(["3", "yes"]), "row 2: .* mix numbers"),
        (column(["yes", "3"]), "row 3: .* mix numbers"),
        ("video,von,bis,score\na,0,4,1\na,4,9,2", "row 3: .* another score to all of a"),
        ("video,ctr,views\na,1,2", "could each be the score"),
    ],
)
def test_faults(write, content, message):
    with pytest.raises(AdsrayError, match=message):
        read_ratings(write(content))
