import json

import pytest

from dpmed import cli
from tests.trials import trial_t


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial_t().to_csv("t.csv", index=False)

    def run(*arguments, status=0):
        capsys.readouterr()
        assert cli.run(list(arguments)) == status, capsys.readouterr().err
        printed = capsys.readouterr()
        return printed.err if status == 2 else json.loads(printed.out) if "--json" in arguments else printed.out

    return run
