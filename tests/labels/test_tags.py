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
        "story - people act, with a plot\npack",
        "story,people act, with a plot\npack,",
        'description,name\n"people act, with a plot",story\n,pack',
    ],
)
def test_descriptions(write, content):
    assert read_tags(write(content)) == [Tag("story", "people act, with a plot"), Tag("pack")]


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
