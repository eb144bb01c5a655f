"""Error messages in the words of the command line."""

import re


class UsageError(Exception):
    """The flags do not make sense, whatever the files hold."""


# The library's advice names Python keywords. Whole phrases are matched, so that a user's own text is left alone.
_PHRASES = {
    "set header to True or False": "give --header yes or --header no",
    "set separator or header": "set --separator or --header",
    "set separator": "set --separator",
    "separator must be": "--separator must be",
    "set encoding": "set --encoding",
    "set decimal": "set --decimal",
    "set date_order": "set --date-order",
    "with date_order": "with --date-order",
    "set source and target": "set --source and --target",
    "source and target must": "--source and --target must",
    "set item to": "set --item to",
    "name it as index": "name it with --index",
    "list the actions in columns": "list the actions with --columns",
    "columns must list": "--columns must list",
    "and not the index": "and not the --index",
    "pass the true loss_range, or loss_range=None": "give the true --loss-range, or --unknown-range",
    "pass loss_range, or use AdaHedge() as a base": "give --loss-range, or choose another --learner",
    "use OrderHedge": "use --learner order-hedge",
    "use FlowHedge": "use --learner flow-hedge",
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
