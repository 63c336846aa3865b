import gzip
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cosine

from adsray.core.errors import AdsrayError
from adsray.core.results import Caption
from adsray.core.transcript import HeardWord, Transcript
from adsray.interest.config import ContextConfig
from adsray.interest.context import context_vector
from adsray.interest.keywords import rake
from tests.interest.ads import ad_of


def context(description="", captions=(), **settings):
    captions = [Caption(start_s=0, end_s=1, text=text) for text in captions]
    return context_vector(ad_of([[0]], description=description, captions=captions), ContextConfig(**settings))


def test_rake_prefers_the_words_of_long_phrases():
    text = "Shoes for trail running. Light trail running shoes, and socks\nor laces in 2 sizes"
    assert rake(text, {"for", "and", "or", "in"}) == [
        ("light", "trail", "running", "shoes"),
        ("trail", "running"),
        ("shoes",),
    ]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [("It\u2019s SUGAR-FREE\xa0Cola!", ("sugar-free", "cola")), ("हिंदी गाने", ("हिंदी", "गाने"))],
)
def test_rake_keeps_words_whole(text, phrase):
    assert rake(text, {"it's"}) == [phrase]


def test_known_keywords_are_averaged_in_any_letter_case(word2vec):
    assert context("The smoking VOLCANO iceland", word2vec=word2vec).tolist() == [0.5, 0, 0.5]


def test_speech_comes_after_a_description_and_before_captions(word2vec):
    def vector(description, *sentences):
        captions = [Caption(start_s=0, end_s=1, text="A spreadsheet")]
        ad = replace(
            ad_of([[0]], description=description, captions=captions), speech=Transcript("en", list(sentences))
        )
        return context_vector(ad, ContextConfig(word2vec=word2vec)).tolist()

    assert vector("", [HeardWord(0, 1, "Volcano!", 1)]) == [1, 0, 0]
    assert vector("") == vector("spreadsheet", [HeardWord(0, 1, "Volcano!", 1)]) == [0, 1, 0]


def test_captions_stand_in_for_a_description(word2vec):
    assert context(" ", ["A spreadsheet"], word2vec=word2vec).tolist() == [0, 1, 0]
    assert context("volcano", ["A spreadsheet"], word2vec=word2vec).tolist() == [1, 0, 0]
    assert context(word2vec=word2vec).tolist() == [0, 0, 0]


def test_a_packed_binary_file(tmp_path):
    (tmp_path / "news.bin.gz").write_bytes(gzip.compress(b"1 2\nvolcano " + np.float32([3, 4]).tobytes()))
    assert context("volcano", word2vec=str(tmp_path / "news.bin.gz")).tolist() == [3, 4]


@pytest.mark.parametrize("content", [None, b"", b"volcano 1 0 0\n", b"2 3\nvolcano 1 0 0\n", b"\xff\xfe\0"])
def test_a_file_that_is_not_word2vec(tmp_path, content):
    if content is not None:
        (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(AdsrayError, match=r"words\.txt cannot be read as a word2vec file"):
        context("volcano", word2vec=str(tmp_path / "words.txt"))


def test_an_unknown_language(word2vec):
    with pytest.raises(AdsrayError, match=r"klingon is not among .*english"):
        context("volcano", word2vec=word2vec, language="klingon")


def test_the_text_encoder_puts_like_subjects_together():
    car, truck, soup = (context(text) for text in ("A fast sports car", "A pickup truck", "Hot tomato soup"))
    assert cosine(car, truck) < cosine(car, soup)
    assert context().tolist() == [0] * len(car)
