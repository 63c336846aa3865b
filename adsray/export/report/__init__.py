"""The HTML report. One script draws it, from results in the file or from the endpoint's answer."""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from adsray.core.results import Result

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("elements.js", "scenes.js", "timeline.js", "player.js", "ad.js", "folder.js")
_STYLES = ("base.css", "ad.css", "folder.css")
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>adsray</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript><p class="notice">This page needs JavaScript. Open it in a web browser.</p></noscript>
<main></main>
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def to_html(results: Sequence[Result]) -> str:
    """One file that needs no network: an ad with its player, or a table of ads."""
    from adsray.export.report.contents import contents

    return _page("report.js", contents(results))


def drop_page() -> str:
    """The endpoint's root page, which posts a video to `v1/analyze` and shows its report."""
    return _page("drop.js", connect_to="'self'")


def _page(entry: str, data: object = None, *, connect_to: str = "'none'") -> str:
    """The scripts, the style and the data in one page, which may load nothing else."""
    script, style = _joined(*_SCRIPTS, entry), _joined(*_STYLES)
    policy = (
        f"default-src 'none'; script-src {_hashed(script)}; style-src {_hashed(style)}; "
        f"img-src data: blob:; media-src blob:; connect-src {connect_to}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return _PAGE.format(policy=policy, style=style, data=to_json(data), script=script)


def to_json(data: object) -> str:
    """ASCII, and without the one character that could end a script element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _joined(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _hashed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
