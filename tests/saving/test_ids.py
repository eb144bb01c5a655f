"""Ids and labels come back equal, or the save is refused and the earlier file stays whole."""

import contextlib
import dataclasses
import datetime as dt
import json
import time
import zipfile
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from dateutil import tz
from hypothesis import example, given
from hypothesis import strategies as st

import fgraph as fg
from fgraph.saving import labels, schema

NAMES = ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Etc/GMT+5", "UTC"]
OFFSETS = [dt.UTC, dt.timezone(dt.timedelta(hours=2), "CEST"), dt.timezone(-dt.timedelta(hours=3, minutes=30))]
ZONES = [*map(ZoneInfo, NAMES), *map(tz.gettz, NAMES), *OFFSETS, tz.tzutc(), tz.tzoffset("IST", 19800), tz.tzlocal()]
with contextlib.suppress(ImportError):
    import pytz

    ZONES += [*map(pytz.timezone, NAMES), pytz.FixedOffset(90)]
# The hours in which the clocks of Paris, New York and Lord Howe Island went back or forward, by the wall and in UTC.
CHANGES = ["2024-10-27 02:30", "2024-11-03 01:30", "2024-04-07 01:45", "2024-03-31 02:30", "2024-03-10 02:30"]
INSTANTS = ["2024-10-27 00:30", "2024-10-27 01:30", "2024-11-03 05:30", "2024-11-03 06:30", "2024-04-06 15:15"]

ordinary = st.datetimes(dt.datetime(1972, 1, 1), dt.datetime(2037, 1, 1))
zones = st.sampled_from([None, *ZONES])
instants = st.sampled_from(INSTANTS).map(dt.datetime.fromisoformat) | ordinary
simple = st.one_of(
    *[st.none(), st.integers(), st.floats(allow_nan=False), st.binary(), st.uuids(), st.fractions(), st.dates()],
    *[st.text(st.characters(exclude_categories=())), st.decimals(allow_nan=False), st.times(), st.timedeltas()],
    st.builds(dt.datetime.replace, ordinary, tzinfo=zones, fold=st.integers(0, 1)),
    st.builds(lambda utc, zone: pd.Timestamp(utc, tz="UTC").tz_convert(zone), instants, zones),
    st.builds(pd.Period, ordinary, st.sampled_from(["M", "W-TUE", "2h"])),
    st.builds(pd.Timedelta, st.integers(-(10**15), 10**15)),
    st.builds(pd.Interval, st.integers(-9, 0), st.floats(0, 9)),
    st.builds(np.datetime64, st.integers(0, 10**6), st.sampled_from(["D", "s", "ns"])),
    st.floats(allow_nan=False, width=32).map(np.float32) | st.integers(0, 2**64 - 1).map(np.uint64),
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("ids") / "live.fgraph"


def waiting_for(id):
    live = fg.LiveHedge(2)
    live.predict(id)
    return live


def comes_back(id, path):
    fg.save(waiting_for(id), path)
    live = fg.load(path)
    (back,) = live.pending
    live.observe(id, [0, 1])
    return back


@given(st.recursive(simple, lambda parts: st.tuples(parts, parts) | st.frozensets(parts, max_size=1), max_leaves=3))
@example("\ud800\udc00")
@example(np.longdouble(1) / 3)
@example(("site", pd.NaT))
def test_an_id_comes_back_equal(path, id):
    assert comes_back(id, path) == id


@pytest.mark.parametrize("zone", ZONES[:10] + ZONES[16:], ids=str)
def test_times_come_back_equal_while_the_clocks_change(path, zone):
    ids = [dt.datetime.fromisoformat(text).replace(tzinfo=zone, fold=fold) for text in CHANGES for fold in (0, 1)]
    ids += [pd.Timestamp(text, tz="UTC").tz_convert(zone) for text in INSTANTS]
    ids += [dt.datetime.fromisoformat(f"{text}Z").astimezone(zone) for text in INSTANTS]
    for id in ids:
        back = comes_back(id, path)
        assert (back, back.isoformat()) == (id, id.isoformat())


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the system's zone")
def test_times_in_the_systems_zone(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        try:
            for utc in (pd.Timestamp(text, tz="UTC") for text in INSTANTS):
                system = utc.to_pydatetime().astimezone()
                for id in system, pd.Timestamp(system), utc.tz_convert(tz.tzlocal()):
                    assert comes_back(id, path) == id
        finally:
            patch.undo()
            time.tzset()


def test_a_repeated_hour_in_a_nameless_zone_is_refused(path):
    nameless = tz.tzstr("CET-1CEST,M3.5.0,M10.5.0/3")
    assert comes_back(summer := dt.datetime(2024, 7, 1, tzinfo=nameless), path) == summer
    with pytest.raises(ValueError, match="would not come back equal"):
        fg.save(waiting_for(dt.datetime(2024, 10, 27, 2, 30, tzinfo=nameless)), path)
    assert fg.load(path).pending == [summer]


@pytest.mark.parametrize(
    "index",
    [
        *[pd.DatetimeIndex(INSTANTS[:3], tz="UTC", name="at").tz_convert(zone) for zone in ZONES],
        pd.Index([10**18 + 1, 2.5, None], object),
        pd.Index(["a", None, "c"], "string"),
        pd.interval_range(0, 3),
        pd.CategoricalIndex(list("xyz")),
    ],
    ids=lambda index: str(index.dtype),
)
def test_an_index_comes_back_equal(index):
    tag, parts = labels.parts_of(index)
    back = labels.BUILDERS[tag](**parts)
    assert (list(map(str, back)), back.name) == (list(map(str, index)), index.name)


@pytest.mark.parametrize("zone", ["tzfile('/usr/share/zoneinfo/Europe/Paris')", "CEST", "tzoffset('X', 7200)"])
def test_a_zone_that_version_1_wrote_and_could_not_read(tmp_path, zone):
    days = pd.date_range("2024-07-01", periods=3, tz="Europe/Paris")
    fg.save(fg.play(fg.delayed(3, 0), pd.DataFrame(np.eye(3), days)), tmp_path / "run")
    with zipfile.ZipFile(tmp_path / "run") as good, zipfile.ZipFile(tmp_path / "old", "w") as old:
        for name in good.namelist():
            old.writestr(name, good.read(name).replace(b'"Europe/Paris"', json.dumps(zone).encode()))
    assert list(fg.load(tmp_path / "old").to_frame().index) == list(days)


def test_what_would_not_load_replaces_nothing(tmp_path, monkeypatch):
    fg.save(fg.window(5, 1), tmp_path / "graph")
    kind = schema.kind_of(fg.window(5, 1))
    broken = dataclasses.replace(kind, write=lambda graph: dict.fromkeys(kind.names.values(), -1))
    with monkeypatch.context() as patch:
        patch.setattr(schema, "kinds", lambda: iter([broken]))
        with pytest.raises(ValueError, match="was not written"):
            fg.save(fg.window(9, 1), tmp_path / "graph")
    assert len(fg.load(tmp_path / "graph")) == 5


def test_no_kind_takes_the_tag_of_a_plain_value():
    plain = {*labels.TEXT, *labels.BUILDERS, "array", "same", "scalar", "range", "dict", "tuple", "list", "frozenset"}
    assert not plain & {tag for kind in schema.kinds() for tag in kind.steps}
