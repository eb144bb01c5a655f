import pandas as pd
import pytest

LOG = "plan --events log.csv --start s --end e"


def test_the_costliest_delay_comes_first(shell):
    shell.write("log.csv", "s,e,team\n5,4,x\n0,9,slow\n1,1,quick\n2,2,quick\n3,3,quick\n")
    saving = pytest.approx(1 + 3**0.5 - 2)
    for by, key, name in ("", "round", 1), ("--by team", "team", "slow"):
        first = shell.json(f"{LOG} --skip-bad-rows {by}")["costs"][0]
        assert (first[key], first["saving"]) == (name, saving)
    assert "0.73" in shell.text(f"{LOG} --skip-bad-rows")


def test_retraining_times(shell):
    days = pd.date_range("2024-01-01", periods=9)
    pd.DataFrame({"s": days, "e": days}).to_csv("log.csv", index=False)
    result = shell.json(f"{LOG} --budget 2 --output times.csv")
    assert result["value"] == pytest.approx(27**0.5) and result["optimal"]
    assert [pd.Timestamp(each["time"]) for each in result["schedule"]] == [days[3], days[6]]
    assert pd.read_csv("times.csv").time.tolist() == ["2024-01-04", "2024-01-07"]
    assert "2024-01-04" in shell.text(f"{LOG} --budget 2")
