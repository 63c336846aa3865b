import importlib.util

import pytest

from adsray.core.errors import AdsrayError
from adsray.training.request import Request


def test_the_built_in_interestingness_is_borrowed_if_there_are_no_ratings_and_it_fits(project):
    labels, ratings = project.options["labels"], project.options["interest"]
    borrower = Request.read(labels=labels).start
    assert borrower.interest
    assert borrower.card["interest_from"]["model"] == "the built-in model"
    assert Request.read(labels=labels, interest=ratings).start.interest is None
    assert Request.read(labels=labels, config=project.config).start.interest is None


def test_without_deepspeed_a_request_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(AdsrayError, match="Linux only"):
        Request.read(labels="unread.json")
