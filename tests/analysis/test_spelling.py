import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.analysis.spelling import sentences_of
from adsray.core.errors import AdsrayError
from adsray.core.results import Caption
from adsray.core.transcript import HeardWord, Transcript
from adsray.labels.brands import Brands


def mended(heard, shown=(), brands=(), probability=0.8, language="en"):
    words = [HeardWord(at, at + 1, text, probability) for at, text in enumerate(heard.split())]
    captions = [Caption(start_s=0, end_s=4, text=text) for text in shown]
    [sentence] = sentences_of(Transcript(language, [words]), captions, brands)
    return sentence


@pytest.mark.parametrize(
    ("heard", "shown", "expected"),
    [
        ("Try Zorvana, today!", ["ZORVANNAH®", "NEW!"], "Try Zorvannah, today!"),
        ("It is Klinova's turn.", ["Cleanova: fresh, fast"], "It is Cleanova's turn."),
        ("Ask Bright Nest now.", ["BrightNest"], "Ask BrightNest now."),
        ("Go to Klinova.com.", ["www.Cleanova.com"], "Go to Cleanova.com."),
        ("At win.klinova.de now.", ["WIN.CLEANOVA.DE"], "At win.cleanova.de now."),
        ("By L'Eclan Paris.", ["L'ÉCLAN"], "By L'Éclan Paris."),
        ("Use Quickbux.", ["Kwik Bucks", "Kwik Bucks", "Kwlk Bucks"], "Use Kwik Bucks."),
    ],
)
def test_a_name_is_spelled_as_it_is_shown(heard, shown, expected):
    assert mended(heard, shown).text == expected


@pytest.mark.parametrize(
    ("heard", "shown", "brands"),
    [
        ("We lift it up.", ["Lyft"], ["Lyft"]),
        ("Eat an apple.", ["APPLE"], ["Apple"]),
        ("Shop now and save.", ["SHOPNOW", "#ShopNow", "SAWE"], []),
        ("Only on Disney.", ["Disnep", "Disnep"], []),
        ("Try Zorvana.", ["Zorvana", "Zorvana", "Zorvama", "ZORVAN"], []),
        ("Kills 99.9% of it, 24-7.", ["99 9", "24/7", "98.9%"], []),
        ("It is a Zorvan.", [], ["Zorvans"]),
        ("Ask Pepsi me.", ["PEPSI", "PEPSIIN", "PEPSIIN"], []),
        ("Made in Boston.", [], ["Bolton"]),
        ("Nothing like it.", ["Zorvana"], ["Cleanova", "???"]),
    ],
)
def test_what_was_heard_well_stays(heard, shown, brands):
    assert mended(heard, shown, brands).text == heard


def test_a_given_brand_wins_and_takes_the_time_of_its_words():
    sentence = mended("Call Zor Vanna now.", ["Zorvama"], ["ZORVÁNA"])
    assert [(*word.span, word.text) for word in sentence.words][1:] == [(1, 3, "ZORVÁNA"), (3, 4, "now.")]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text(max_size=12)), st.lists(st.text(min_size=1, max_size=8)), st.sampled_from(["en", "zh"])
)
def test_no_hint_moves_a_word_or_its_punctuation(shown, brands, language):
    sentence = mended("Well, 我 们 is it (Zorvana)? Yes!", shown, brands, language=language)
    assert [word.span for word in sentence.words] == [(at, at + 1) for at in range(7)]
    assert [each for each in sentence.text if each in ",()?!"] == list(",()?!")


@pytest.mark.parametrize(
    ("shown", "brands", "expected"),
    [
        ([], [], "快来买康十付的面"),
        (["康师傅"], [], "快来买康师傅的面"),
        ([], ["康师傅"], "快来买康师傅的面"),
        (["康師傅", "這裡買"], [], "快來買康師傅的面"),
        (["师傅们好"], [], "快来买康十付的面"),
    ],
)
def test_chinese_follows_the_screen(shown, brands, expected):
    assert mended("快來 買 康 十 付 的 面", shown, brands, language="zh").text.replace("麵", "面") == expected


def test_brands_come_as_a_table_or_a_list(tmp_path):
    def read(text):
        (tmp_path / "brands").write_text(text, "utf-8")
        return Brands.read(tmp_path / "brands").by_address({"/ads/a.mp4": "a.mp4", "/ads/b.mp4": "b.mp4"})

    assert read("Video;Brand\na.mp4;Acme\na.mp4;Acme Go\nb.mp4;\n") == {
        "/ads/a.mp4": ["Acme", "Acme Go"],
        "/ads/b.mp4": (),
    }
    assert read("Acme, Inc.\n\n康师傅\n")["/ads/b.mp4"] == ["Acme, Inc.", "康师傅"]
    assert read("brand\nAcme\n")["/ads/b.mp4"] == ["Acme"]
    for text, fault in [("a.mp4,Acme\n", "header row"), ("\n", "no brand|empty"), ('["Acme"]', "JSON")]:
        with pytest.raises(AdsrayError, match=fault):
            read(text)
