import pandas as pd
import pytest


def test_families_grow_beside_a_file(shell):
    line = "compare --rounds 16 64 --delayed 0 3 --edges edges.csv --closure --programs upper_bound"
    result = shell.json(f"{line} --output table.csv")
    expected = {("delayed 0", 16): 4, ("delayed 0", 64): 8, ("delayed 3", 16): 8, ("delayed 3", 64): 16}
    expected["edges.csv", 4] = 2
    assert {(row["graph"], row["rounds"]): row["upper_bound"] for row in result["graphs"]} == pytest.approx(expected)
    assert pd.read_csv("table.csv", index_col=["graph", "rounds"]).upper_bound.to_dict() == pytest.approx(expected)
    exponents = {fit["graph"]: fit["exponent"] for fit in result["growth"]}
    assert exponents == pytest.approx({"delayed 0": 0.5, "delayed 3": 0.5})
    assert ["delayed", "3", "0.500"] in [row.split() for row in shell.text(line).splitlines()]


def test_a_failed_solve_marks_only_its_row(shell):
    small, large = shell.json("compare --rounds 4 100 --delayed 0 --programs minimax_regret")["graphs"]
    assert (small["minimax_regret"], small["status"]) == (pytest.approx(0.75), "ok")
    assert large["minimax_regret"] is None and "limit" in large["message"]
    assert shell.run("compare --rounds 100 --delayed 0 --programs minimax_regret")[0] == 1
