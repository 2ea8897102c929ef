"""Kernels give today's answer whatever state their cache is in."""

import importlib
import sys

import platformdirs
import pytest

from dpmed.compiled.cache import cache_folder

KERNEL = """
from dpmed.compiled import kernel
from toy_step import added

@kernel
def answer(value):
    return added(value)
"""
STEP = """
from dpmed.compiled import step

@step
def added(value):
    return value + {}
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """The kernel as a new process would find it, with its step in another file."""
    (tmp_path / "toy_kernel.py").write_text(KERNEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def launch(increment):
        (tmp_path / "toy_step.py").write_text(STEP.format(increment))
        cache_folder.cache_clear()
        importlib.invalidate_caches()
        for name in ("toy_kernel", "toy_step"):
            sys.modules.pop(name, None)
        return importlib.import_module("toy_kernel").answer

    return launch


@pytest.mark.parametrize("writable", [True, False])
def test_a_change_in_another_file_is_noticed(cache, launch, writable):
    if not writable:
        cache.write_text("a file, where the folder should be")
    assert [launch(increment)(10) for increment in (1, 2)] == [11, 12]
    assert any(cache.parent.rglob("*.nbc")) == writable


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [b"", bytes(100)], ids=["empty", "zeros"])
def test_a_damaged_cache_is_made_again(cache, launch, suffix, damage):
    launch(1)(10)
    next(cache.rglob(f"*.{suffix}")).write_bytes(damage)
    assert [launch(1)(10), launch(1)(10)] == [11, 11]
    assert next(cache.rglob(f"*.{suffix}")).read_bytes() != damage


def test_a_copy_in_another_place_finds_the_same_cache(cache, tmp_path):
    for place in ("here", "there", "changed"):
        (tmp_path / place).mkdir()
        (tmp_path / place / "toy_step.py").write_text(STEP.format(1 + (place == "changed")))
    assert cache_folder(tmp_path / "here") == cache_folder(tmp_path / "there") != cache_folder(tmp_path / "changed")
