"""Error messages in the words of the command line."""

import re

from fgraph._errors import Advice, Option


class UsageError(Exception):
    """The flags do not make sense, whatever the files hold."""


_OTHER_FLAGS = {
    Option("header", "True"): "--header yes",
    Option("header", "False"): "--header no",
    Option("loss_range", "None"): "--unknown-range",
    Option("learner", "OrderHedge()"): "--learner order-hedge",
    Option("learner", "FlowHedge()"): "--learner flow-hedge",
}

# The library's advice names Python keywords. Whole phrases are matched, so that a user's own text is left alone.
_PHRASES = {
    "an end of loss_range": "an end of --loss-range",
    "index it by the graph's labels, or pass an array in the order of graph.labels": (
        "name the column that holds the graph's nodes with --index"
    ),
    "from_networkx accepts cycles": "leave out --closure to accept cycles",
    "; graph.visible(t) gives one round's": "",
    "; regret_bounds brackets the minimax regret of any graph": "",
    "ValueError: ": "",
    "raise tol": "raise --tol",
    "above tol=": "above --tol ",
    "pass time_limit": "give --time-limit",
    "which time_limit returns": "which --time-limit returns",
}
_PHRASE = re.compile("|".join(map(re.escape, sorted(_PHRASES, key=len, reverse=True))))


def with_flags(message: str) -> str:
    return _PHRASE.sub(lambda found: _PHRASES[found[0]], message)


def explained(error: BaseException) -> str:
    """The error's text, with its options spelled as flags."""
    return with_flags(error.spelled(_as_flag) if isinstance(error, Advice) else str(error))


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _as_flag(option: Option) -> str:
    if option in _OTHER_FLAGS:
        return _OTHER_FLAGS[option]
    if option.value in (None, "True"):
        return flag(option.name)
    return f"{flag(option.name)} {option.value}"
