import errno
import subprocess
import sys

import pytest

from dpmed import InputError
from dpmed.atomic import atomic_write

HALF_WRITER = """
import sys
from dpmed.atomic import atomic_write
with atomic_write(sys.argv[1]) as stream:
    stream.write(b"half")
    stream.flush()
    print(flush=True)
    input()
"""


@pytest.fixture
def old(tmp_path):
    (tmp_path / "work.dpmed").write_bytes(b"old")
    return tmp_path / "work.dpmed"


def test_a_finished_write_replaces_the_file_and_leaves_nothing_else(old):
    with atomic_write(old) as stream:
        stream.write(b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"new"]


@pytest.mark.parametrize(
    ("call", "error"),
    [("os.fsync", OSError(errno.ENOSPC, "No space left")), ("pathlib.Path.replace", PermissionError(13, "In use"))],
)
def test_a_full_disk_or_a_locked_file_leaves_the_old_one_whole(old, monkeypatch, call, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(call, fail)
    with pytest.raises(InputError, match=error.strerror), atomic_write(old) as stream:
        stream.write(b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_kill_leaves_the_old_file_whole(old):
    with subprocess.Popen([sys.executable, "-c", HALF_WRITER, old], stdin=-1, stdout=-1) as writer:
        assert writer.stdout.readline()
        writer.kill()
    assert old.read_bytes() == b"old"
