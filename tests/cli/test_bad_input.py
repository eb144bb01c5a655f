"""Untidy files give the clean result, and anything else gives one line that names the flag to use."""

from pathlib import Path

import pytest

EVENTS = "bounds --events f.csv --start sent --end answered --programs upper_bound"
COMMANDS = {
    "events.csv": EVENTS,
    "edges.csv": "bounds --edges f.csv --closure --programs upper_bound",
    "losses.csv": "play --losses f.csv --columns ann bob --delayed 1",
    "trace.csv": "ksets --trace f.csv --item item -k 2",
}
VARIANTS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n", 2) + "\n",
    "title row": lambda text: "Exported for the March review\n" + text,
    "upper-case names": lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("file", COMMANDS)
def test_an_untidy_file_gives_the_clean_result(shell, file, variant):
    clean, results = Path(file).read_text(), []
    for text in clean, VARIANTS[variant](clean):
        shell.write("f.csv", text)
        results.append(shell.text(f"{COMMANDS[file]} --json").lower())
    assert results[0] == results[1]


def test_an_ambiguous_date_asks_for_the_order(shell):
    shell.write("f.csv", "sent,answered\n01/02/2024,01/03/2024\n05/02/2024,06/04/2024\n")
    assert "'01/02/2024' could be day-first or month-first; set --date-order" in shell.error(EVENTS)
    values = [shell.json(f"{EVENTS} --date-order {order}")["upper_bound"]["value"] for order in ("dmy", "mdy")]
    assert values == pytest.approx([2, 2**0.5])


PLAY = "play --losses f.csv --delayed 0"


@pytest.mark.parametrize(
    ("content", "line", "remedy"),
    [
        ("0,1\n1,0\n1,1\n", PLAY, "--header no"),
        ("a;b\n1.000;1.000\n", PLAY, "--decimal ."),
        ("caf\xe9,b\n0.5,1\n", PLAY, "--encoding cp1252"),
        ("k,a\n1,0.5\n2,0.5\n3,0.5\n", PLAY, "--index k"),
        ("a,b,c\n0.5,x,1\n0.5,y,0\n", PLAY, "--columns a c"),
        ("k,a\n1,0.5\n2,0.5\n3,0.5\n", PLAY, "--columns a"),
        ("a,b\n0.5,7\n", PLAY, "--loss-range 0 10"),
        ("a,b\n0.5,7\n", PLAY, "--unknown-range"),
        ("u,v,w\n1,2,3\n", "bounds --edges f.csv", "--source u --target v"),
        ("u,v\n1,2\n", "ksets --trace f.csv -k 1", "--item v"),
    ],
)
def test_the_message_names_the_flag_that_helps(shell, content, line, remedy):
    shell.write("f.csv", content, "cp1252")
    assert remedy.split()[0] in shell.error(line)
    shell.json(f"{line} {remedy}")


@pytest.mark.parametrize("separator", ["tab", "space", ":"])
def test_separators_by_name(shell, separator):
    mark = {"tab": "\t", "space": " "}.get(separator, separator)
    shell.write("f.csv", Path("losses.csv").read_text().replace(",", mark))
    assert shell.json(f"{PLAY} --separator {separator}") == shell.json("play --losses losses.csv --delayed 0")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "command"),
        ("bound", "invalid choice"),
        ("bounds", "name a feedback graph"),
        ("bounds --delayed 3", "needs --rounds"),
        ("bounds --delayed -1 --rounds 5", "--delayed"),
        ("bounds --delayed 1.5 --rounds 5", "--delayed"),
        ("bounds --delayed 1 --rounds inf", "--rounds"),
        ("bounds --delayed 1 --rounds 1e12", "--rounds"),
        ("bounds --window 1,2,3 --rounds 5", "--window"),
        ("bounds --batched 3,4 --rounds 9", "add up to 7"),
        ("bounds --batched 3,4 --delayed 1", "name one graph"),
        ("bounds --batched 3,4 --tol nan", "--tol"),
        ("bounds --batched 3,4 --closure", "--closure applies only with --edges"),
        ("bounds --edges edges.csv --rounds 4", "--rounds applies only"),
        ("bounds --edges absent.csv", "no such file"),
        ("bounds --edges .", "folder"),
        ("bounds --edges edges.csv --encoding nonsense", "--encoding"),
        ("bounds --edges edges.csv --separator ab", "--separator"),
        ("bounds --events events.csv --start sent", "--end"),
        ("bounds --events events.csv --start sent --end back", "no column 'back'"),
        ("play --losses losses.csv --edges edges.csv", "5 rows, but the graph (edges.csv) has 4"),
        ("play --losses losses.csv --delayed 1 --loss-range 1 0", "--loss-range"),
        ("play --losses losses.csv --delayed 1 --loss-range 0 inf", "--loss-range"),
        ("play --losses losses.csv --delayed 1 --rate 1", "--rate"),
        ("play --losses losses.csv --delayed 1 --outcome ann", "unrecognized arguments: --outcome"),
        ("play --losses losses.csv --delayed 1 --learner minimax --unknown-range", "--loss-range"),
        ("play --losses losses.csv --window 1 --learner flow-hedge", "order-hedge"),
        ("play --forecasts losses.csv --delayed 1", "--outcome"),
        ("play --forecasts losses.csv --outcome ann --delayed 1 --loss pinball", "--quantile"),
        ("ksets --trace trace.csv -k 4", "only 3 distinct items"),
        ("ksets --trace trace.csv -k 1 --policies best", "--policies"),
        ("ksets --trace trace.csv -k 1 --policies lru --delayed 1", "feedback graph"),
        ("ksets --trace trace.csv -k 1 --order-by item --edges edges.csv", "--order-by"),
        ("compare --delayed 1 2", "needs --rounds"),
    ],
)
def test_bad_input_gets_one_line(shell, line, cause):
    assert cause in shell.error(line)


def test_a_cycle_has_no_closure(shell):
    shell.write("f.csv", "source,target\n0,1\n1,0\n")
    assert "without --closure" in shell.error("bounds --edges f.csv --closure")


def test_further_columns_of_an_edge_table_are_ignored(shell):
    shell.write("f.csv", "source,target,Remarks\na,b,checked\nb,c,\nc,d,\n")
    assert shell.json("bounds --edges f.csv") == shell.json("bounds --edges edges.csv")


def test_a_no_break_space_does_not_split_an_item(shell):
    shell.write("f.csv", "item\nabout us\nabout\u00a0us\nhome\n")
    assert shell.json("ksets --trace f.csv -k 1")["items"] == 2
