import subprocess
import sys
from pathlib import Path

import pytest

from dpmed.child_process import Child, ChildEnded, ChildFailed, send
from dpmed.errors import InputError


def call(*arguments, **keywords):
    with Child() as child:
        return child.call(*arguments, **keywords)


def test_what_is_sent_comes_in_order_and_what_is_printed_does_no_harm():
    heard = []
    script = "print('noise', flush=True); send(1, 'a'); send()"
    call("builtins:exec", script, {"send": send}, listener=lambda *message: heard.append(message))
    assert heard == [(1, "a"), ()]
    assert call("builtins:int", "ff", base=16) == 255


def test_a_refusal_an_error_and_a_crash_are_told_apart():
    with pytest.raises(InputError) as refused:
        call("builtins:exec", "raise error", {"error": InputError("No.", field="sheet", fix="Choose.")})
    assert (str(refused.value), refused.value.text, refused.value.field) == ("No. Choose.", "No.", "sheet")
    with pytest.raises(MemoryError):
        call("builtins:bytearray", 1 << 62)
    with pytest.raises(ChildFailed, match="invalid literal"):
        call("builtins:int", "x")
    with pytest.raises(ChildEnded, match="status 3"):
        call("os:_exit", 3)


def test_a_script_with_no_guard_runs_once(tmp_path: Path):
    script = tmp_path / "script.py"
    script.write_text(
        "from dpmed.child_process import Child\n"
        "with open('runs', 'a') as runs, Child() as child:\n"
        "    runs.write(child.call('builtins:str', 1))\n"
    )
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
    assert (tmp_path / "runs").read_text() == "1"
