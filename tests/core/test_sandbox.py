import os
import time
from contextlib import closing

import pytest

from adsray.core.errors import VideoError
from adsray.core.sandbox import Sandbox


def count(to):
    print("chatter on standard output")
    yield from range(to)


def process_id():
    yield os.getpid()


def large_items_then_mark(mark):
    yield from [bytes(200_000)] * 10
    mark.touch()


def hang():
    yield "started"
    time.sleep(600)


def crash():
    yield "started"
    os.kill(os.getpid(), 9)


def refuse():
    yield "started"
    raise VideoError("truncated", "cut off")


@pytest.fixture
def sandbox():
    with closing(Sandbox(patience_s=8)) as made:
        yield made


@pytest.mark.parametrize(("trouble", "code"), [(hang, "timeout"), (crash, "crashed"), (refuse, "truncated")])
def test_trouble_costs_that_call_alone(sandbox, trouble, code):
    with pytest.raises(VideoError) as raised:
        list(sandbox.stream(trouble))
    assert raised.value.code == code
    assert list(sandbox.stream(count, 3)) == [0, 1, 2]


def test_one_child_serves_call_after_call(sandbox):
    assert list(sandbox.stream(process_id)) == list(sandbox.stream(process_id)) != [os.getpid()]


def test_an_abandoned_call_leaves_nothing_for_the_next(sandbox):
    abandoned = sandbox.stream(count, 100)
    next(abandoned)
    assert list(sandbox.stream(count, 2)) == [0, 1]


def test_the_child_works_ahead_of_its_reader(sandbox, tmp_path):
    items = sandbox.stream(large_items_then_mark, tmp_path / "done")
    limit = time.monotonic() + 120
    while not (tmp_path / "done").exists():
        assert time.monotonic() < limit
        time.sleep(0.02)
    assert len(list(items)) == 10
