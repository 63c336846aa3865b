import pytest

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import LabelledScene, Tag, read_tags, tags_of


@pytest.mark.parametrize(
    "content",
    [
        "story\nend card\n室内",
        "story\t0\nend card\t1\n室内\t2\n",
        "story 0\nend card  1\n室内 2\n",
        "\ufeff0,story\r\n1,end card\r\n2,室内\r\n",
        "# Ours\n\n- story\n- end\xa0card \n- 室内\n- Story",
        "Our tags\nID;Name\n0;story\n1;end card\n2;室内",
        "\tstory\t0\n\tend card\t1\n\t室内\t2",
        "tag\nstory\nend card\n室内",
    ],
)
def test_names(write, content):
    assert read_tags(write(content)) == [Tag("story"), Tag("end card"), Tag("室内")]


@pytest.mark.parametrize(
    "content",
    [
        "story\tpeople act, with a plot\npack",
        "story\t0\tpeople act, with a plot\npack\t1",
        'story\t"people act, with a plot"\npack\t',
        "story: people act, with a plot\npack",
        'story,"people act, with a plot"\npack,',
        "name\tgroup\tdescription\nstory\tkind\tpeople act, with a plot\npack\tobject",
        'description,name\n"people act, with a plot",story\n,pack',
    ],
)
def test_descriptions(write, content):
    assert read_tags(write(content)) == [Tag("story", "people act, with a plot"), Tag("pack")]


@pytest.mark.parametrize(
    ("content", "tags", "warning"),
    [
        ("360\ta rotating view", [("360", "a rotating view")], ""),
        ("story\ta plot\n360\ta rotating view", [("story", "a plot"), ("360", "a rotating view")], ""),
        ("360\t0\nstory\t1", [("360", ""), ("story", "")], ""),
        ("0\t360\ta view\n1\tstory", [("360", "a view"), ("story", "")], ""),
        ("15\ta short ad\n30\ta long ad", [("15", "a short ad"), ("30", "a long ad")], "read as names"),
        ("label\nlogo\nprice", [("label", ""), ("logo", ""), ("price", "")], "'label', is read as a tag"),
        ("logo\nlabel\nname", [("logo", ""), ("label", ""), ("name", "")], ""),
        ("name\tthe brand's name", [("name", "the brand's name")], "'name', is read as a tag"),
        ("Tag\nlogo", [("logo", "")], "'Tag', is read as a heading"),
        ("before - after\nlogo", [("before - after", ""), ("logo", "")], "' - ' is read as part of a name"),
        ("before - after\ttwo states", [("before - after", "two states")], ""),
        ("before - after: two states", [("before - after", "two states")], "part of a name"),
        ("food, drink\nnews, weather", [("food", "drink"), ("news", "weather")], "read as a description"),
    ],
)
def test_no_name_is_lost_and_a_guess_is_told(write, caplog, content, tags, warning):
    assert read_tags(write(content)) == tags
    assert warning in caplog.text if warning else not caplog.text


def test_numbers_in_names_are_kept(write):
    assert read_tags(write("over 18\nunder 65")) == [Tag("over 18"), Tag("under 65")]


def test_a_workbook(workbook):
    path = workbook(scenes=[["video"]], Tags=[["name", "description"], ["story", "a plot"]])
    assert read_tags(path) == [Tag("story", "a plot")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "lists no tags"),
        ("story, pack, logo", "line 1: it is unclear"),
        ("story\nfood, drink", "line 2: it is unclear"),
        ("story\ta plot\nStory\ta tale", "line 2: 'Story' is listed twice"),
        ("Our tags\nstory\t0\npack\t1", "line 1: has no id"),
        ("Our tags\n\nstory\ta plot\npack\ta box", "line 1: has no description"),
        ('["story"]', "is JSON"),
        ("story\ta plot\n\ta box", "line 2: the tag's name is missing"),
        ('story\t"a plot\nwith actors"\npack\ta box', "quote .* is not closed"),
        ("story\ta plot\tkind\npack\ta box\tobject", "line 1: 'kind' stands in one column too many"),
        ("story,a plot,kind\npack,a box,object", "line 1: 'kind' stands in one column too many"),
        ("name,description\nstory,a plot,kind", "row 2: 'kind' stands under no heading"),
        ("story - a plot\npack - a box", "unclear whether ' - ' is part of the names"),
        (
            "people act out a plot\tstory\nthe product alone\tpack",
            "'people act out a plot' looks like a desc",
        ),
        ("演员表演一段故事情节\t剧情", "looks like a description"),
    ],
)
def test_faults(write, content, message):
    with pytest.raises(AdsrayError, match=message):
        read_tags(write(content))


def using(*tags):
    return {"a.mp4": [LabelledScene(Span(start, start + 1), (tag,)) for start, tag in enumerate(tags)]}


def test_without_a_list_the_used_tags_count():
    assert tags_of(using("b", "a", "b"), None) == [Tag("a"), Tag("b")]


def test_a_list_keeps_its_order_and_takes_the_labels_spelling():
    listed = [Tag("unused"), Tag("End card", "the last")]
    assert tags_of(using("end_card"), listed) == [Tag("unused"), Tag("end_card", "the last")]


def test_an_unlisted_tag_is_an_error_with_its_place():
    with pytest.raises(AdsrayError, match=r"'stroy' \(a.mp4, scene 2\)"):
        tags_of(using("story", "stroy"), [Tag("story")])


def test_two_spellings_never_become_two_tags():
    with pytest.raises(AdsrayError, match=r"'story' .* and 'Story'"):
        tags_of(using("story", "Story"), None)
