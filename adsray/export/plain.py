"""The formats that need no more than joining up."""

import json
from collections.abc import Iterable, Iterator

from adsray.core.results import Analysis, Result
from adsray.export.challenge import to_submission
from adsray.export.mediaeval import to_run


def to_jsonl(results: Iterable[Result]) -> Iterator[str]:
    return (f"{result.model_dump_json()}\n" for result in results)


def to_challenge(results: Iterable[Result]) -> Iterator[str]:
    yield json.dumps(to_submission(_analyses(results)), ensure_ascii=False) + "\n"


def to_mediaeval(results: Iterable[Result]) -> Iterator[str]:
    return (f"{line}\n" for line in to_run(_analyses(results)))


def to_report(results: Iterable[Result]) -> Iterator[bytes]:
    from adsray.export.report import to_html

    yield to_html(list(results)).encode()


def _analyses(results: Iterable[Result]) -> Iterator[Analysis]:
    return (result for result in results if isinstance(result, Analysis))
