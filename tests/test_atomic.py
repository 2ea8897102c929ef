import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dpmed import InputError
from dpmed.atomic import DRAFTS, atomic_write

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and limits")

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


@pytest.mark.slow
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


def write(path, contents=b"new"):
    with atomic_write(path) as stream:
        stream.write(contents)


def test_a_file_that_is_held_for_a_moment_is_still_replaced(old, monkeypatch):
    refusals, rename = [PermissionError(errno.EACCES, "In use")] * 2, Path.replace

    def held(draft, target):
        if refusals:
            raise refusals.pop()
        rename(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    write(old)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"new"]


def test_a_draft_is_left_alone_while_its_writer_lives_and_removed_once_it_is_killed(old):
    with subprocess.Popen([sys.executable, "-c", HALF_WRITER, old], stdin=-1, stdout=-1) as writer:
        assert writer.stdout.readline()
        [draft] = old.parent.glob(DRAFTS)
        write(old, b"old")
        writer.kill()
    assert (old.read_bytes(), draft.read_bytes()) == (b"old", b"half")
    write(old.with_name("other.csv"))
    assert draft.exists()
    os.utime(draft, (0, 0))
    write(old.with_name("other.csv"))
    assert not draft.exists()


@posix
@pytest.mark.parametrize("mode", [0o600, 0o660])
def test_the_draft_and_the_new_file_have_the_old_permissions_and_group(old, mode):
    os.chown(old, -1, 12345 if os.geteuid() == 0 else os.getgroups()[-1])
    old.chmod(mode)
    os.utime(old, (0, 0))
    before = old.stat()
    with atomic_write(old):
        [draft] = (path.stat() for path in old.parent.glob(DRAFTS))
    assert {(each.st_mode, each.st_gid) for each in (before, draft, old.stat())} == {(before.st_mode, before.st_gid)}
    assert old.stat().st_mtime > 0


def test_a_read_only_file_is_not_replaced(old):
    old.chmod(0o444)
    with pytest.raises(InputError, match="it is read-only"):
        write(old)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


@posix
def test_a_write_that_runs_out_of_room_half_way_leaves_the_old_file_alone(old):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))"
    said = subprocess.run([sys.executable, "-Bc", limit + HALF_WRITER, old], capture_output=True, text=True).stderr
    assert "InputError: work.dpmed could not be written" in said
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]
