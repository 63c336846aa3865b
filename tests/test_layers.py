"""Each part imports only those before it."""

import ast
import re

import pytest

from tests.conftest import ROOT

LAYERS = """core media features labels metrics structure interest model analysis search training export
    serving distributed api demo cli"""
RANK = {name: rank for rank, name in enumerate(LAYERS.split())}


def imports_of(layer):
    for file in (ROOT / "adsray" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.mark.parametrize("layer", RANK)
def test_imports_point_one_way(layer):
    modules = set(imports_of(layer))
    used = {module.split(".")[1] for module in modules if module.startswith("adsray.")}
    assert all(RANK[other] <= RANK[layer] for other in used)
    assert any(re.match(r"ray\b", module) for module in modules) == (layer == "distributed")
