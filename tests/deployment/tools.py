"""Reads the deployment files, and runs the linters that are installed."""

import os
import shutil
import subprocess
import sysconfig

import pytest
import yaml

from tests.conftest import ROOT


def load(name):
    return yaml.safe_load((ROOT / name).read_bytes())


def find(program):
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return shutil.which(program, path=path) or pytest.skip(f"{program} is not installed")


def check(program, *arguments, cwd=ROOT, stdin=""):
    result = subprocess.run([find(program), *arguments], cwd=cwd, input=stdin, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
