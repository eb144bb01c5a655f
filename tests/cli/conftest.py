import json
import shlex
from pathlib import Path

import pytest

from fgraph.cli import main

FILES = {
    "events.csv": "sent,answered\n0,2\n1,3\n2,\n3,4\n5,6\n",
    "edges.csv": "source,target\na,b\nb,c\nc,d\n",
    "losses.csv": "ann,bob\n0.1,0.9\n0.2,0.7\n0.9,0.4\n0.0,0.5\n0.3,0.8\n",
    "trace.csv": "item\n" + "7\n8\n7\n9\n7\n8\n" * 5,
}


class Shell:
    """Runs `fgraph` in this process, in a folder that holds `FILES`."""

    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, line):
        status = main(shlex.split(line))
        return status, *self._capsys.readouterr()

    def text(self, line):
        status, out, err = self.run(line)
        assert (status, err) == (0, "")
        return out

    def json(self, line):
        return json.loads(self.text(f"{line} --json"), parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    def error(self, line):
        status, out, err = self.run(line)
        assert status != 0 and out == ""
        assert err.startswith("fgraph: ") and err.count("\n") == 1
        return err

    def write(self, name, text, encoding="utf-8"):
        Path(name).write_text(text, encoding)


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell = Shell(capsys)
    for name, text in FILES.items():
        shell.write(name, text)
    return shell
