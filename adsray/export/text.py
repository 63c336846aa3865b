"""Captions, file names and tags come from outside, and must stay text wherever they are put."""

import re

_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def without_controls(text: str) -> str:
    """What would steer a terminal, or reorder the line, is spelled out. Tabs and line breaks stay."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def one_line(text: str) -> str:
    return re.sub("[\t\n\r\u2028\u2029]+", " ", without_controls(text))
