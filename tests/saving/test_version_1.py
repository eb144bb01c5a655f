"""Files of release 0.1.0 give what they gave there, and still do once saved again."""

import json
import math
import shutil

import pytest
from saving.version_1 import IDS, VARIANTS, behaviour, saved_files, swept_graphs

import fgraph as fg

RELEASED = json.loads((VARIANTS / "behaviour.json").read_text("utf-8"))


def differences(then, now, place=""):
    """A result may have gained attributes or columns, but must lose or change none."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then:
            yield from differences(then[name], now.get(name, "missing"), f"{place}.{name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif isinstance(then, float) and isinstance(now, int | float):
        tighter = (place.endswith("or more") and now > then) or (place.endswith("or less") and now < then)
        if not (tighter or now == pytest.approx(then, rel=1e-7, abs=1e-9, nan_ok=True)):
            yield f"{place}: {then} became {now}"
    elif then != now:
        yield f"{place}: {then!r} became {now!r}"


def test_the_comparison_notices_a_change():
    then = {"plays": [0.5, math.nan], "name": "a", "upper or less": 2.0}
    assert not list(differences(then, then | {"new": 1, "upper or less": 1.0}))
    assert len(list(differences(then, {"plays": [0.50001, 0.0], "upper or less": 3.0}))) == 4


@pytest.mark.parametrize("name", RELEASED)
def test_a_file_behaves_as_it_did(tmp_path, name):
    value = fg.load(saved_files()[name])
    fg.save(value, tmp_path / "again")
    assert list(differences(RELEASED[name], behaviour(value))) == []
    assert list(differences(RELEASED[name], behaviour(fg.load(tmp_path / "again")))) == []


def test_ids_come_back_equal():
    live = fg.load(VARIANTS / "live_ids.fgraph")
    assert live.pending == IDS
    live.drop(*IDS)


@pytest.mark.parametrize("name", swept_graphs())
def test_a_checkpoint_spares_every_solve(tmp_path, name):
    checkpoint = tmp_path / "checkpoint.jsonl"
    shutil.copy(VARIANTS / "checkpoint.jsonl", checkpoint)
    records = [json.loads(line) for line in checkpoint.read_text("utf-8").splitlines()[1:]]
    programs = sorted({record["program"] for record in records})
    row = fg.compare({name: swept_graphs()[name]}, programs=programs, checkpoint=checkpoint).iloc[0]
    saved = {(record["program"], record["value"], record["seconds"]) for record in records}
    assert {(program, row[program], row[f"{program}_seconds"]) for program in programs} <= saved
