import pytest

from adsray.core.errors import AdsrayError
from adsray.labels import read_descriptions


def test_descriptions(write):
    path = write('File,Summary\na.mp4,"Shoes, socks\nand laces"\nb.mp4,\nc.jpg,Soup\nc.jpg,Soup')
    assert read_descriptions(path) == {"a.mp4": "Shoes, socks\nand laces", "c.jpg": "Soup"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,description\na,Soup\na,Shoes", "row 3: an earlier row gives a another description"),
        ("video,description\na,Shoes, socks", "row 2: .* put that value in quotes"),
        ("video,score\na,1", "no column named description"),
    ],
)
def test_faults(write, content, message):
    with pytest.raises(AdsrayError, match=message):
        read_descriptions(write(content))
