"""The formats that need no more than joining up."""

from collections.abc import Iterable, Iterator

from adsray.core.results import Result


def to_jsonl(results: Iterable[Result]) -> Iterator[str]:
    return (f"{result.model_dump_json()}\n" for result in results)


def to_json(results: Iterable[Result]) -> Iterator[str]:
    yield "["
    yield from (f"{',' if row else ''}\n{result.model_dump_json()}" for row, result in enumerate(results))
    yield "\n]\n"


def to_report(results: Iterable[Result]) -> Iterator[bytes]:
    from adsray.export.report import to_html

    yield to_html(list(results)).encode()
