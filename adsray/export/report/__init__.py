"""The HTML report. One script draws it, from results in the file or from the endpoint's answer."""

from collections.abc import Sequence

from adsray.core.results import Result
from adsray.export.report.page import page


def to_html(results: Sequence[Result]) -> str:
    """One file that needs no network: an ad with its player, or a table of ads."""
    from adsray.export.report.contents import contents

    return page("report.js", contents(results))


def drop_page() -> str:
    """The endpoint's root page, which posts a video to `v1/analyze` and shows its report."""
    return page("drop.js", connect_to="'self'")
