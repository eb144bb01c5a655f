"""Error messages in the words of the command line."""

from fgraph._errors import Advice, Option


class UsageError(Exception):
    """The flags do not make sense, whatever the files hold."""


_OTHER_FLAGS = {
    Option("header", "True"): "--header yes",
    Option("header", "False"): "--header no",
    Option("loss_range", "None"): "--unknown-range",
    Option("learner", "OrderHedge()"): "--learner order-hedge",
    Option("learner", "FlowHedge()"): "--learner flow-hedge",
    Option("from_networkx"): "--edges without --closure",
    Option("regret_bounds"): "bounds --actions 2",
}


def explained(error: BaseException) -> str:
    """The error's text, with its options spelled as flags."""
    if isinstance(error, MemoryError):
        return "there is not enough memory for this input"
    return error.spelled(_as_flag) if isinstance(error, Advice) else str(error)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _as_flag(option: Option) -> str:
    if option in _OTHER_FLAGS:
        return _OTHER_FLAGS[option]
    if option.value in (None, "True"):
        return flag(option.name)
    return f"{flag(option.name)} {option.value}"
