"""`fgraph demo`: the whole chain, from an event log to a learner's regret, on the bundled flights."""

from argparse import ArgumentParser, Namespace

import fgraph as fg
from fgraph._libraries import pd
from fgraph.cli.display import Answer, figure, graph_data, table
from fgraph.cli.outputs import add_output_options

USAGE = "[--json] [--plot FILE]"
DESCRIPTION = """\
Learn to predict late flights, on bundled data.

Each flight is a round, and its outcome is known only once it lands. The demo
builds that feedback graph, certifies its upper bound, finds a sparse basis of
orders, and plays two learners."""
EXAMPLES = """\
  fgraph demo
  fgraph demo --plot regret.png"""

LATE_MINUTES = 15
SCHEDULE = ["scheduled", "origin", "distance"]


def add_options(parser: ArgumentParser) -> None:
    add_output_options(parser, plot="both learners' regret")


def predictions(schedule: "pd.DataFrame") -> "pd.DataFrame":
    """Whether each rule of thumb expects each flight to be late."""
    return pd.DataFrame(
        {
            "no flight is late": False,
            "evening flights are late": schedule["scheduled"].dt.hour >= 18,
            "Friday flights are late": schedule["scheduled"].dt.day_of_week == 4,
            "Newark flights are late": schedule["origin"] == "EWR",
            "short flights are late": schedule["distance"] < 500,
        }
    )


def mistakes(flights: "pd.DataFrame") -> "pd.DataFrame":
    """The losses: 1 where a rule is wrong."""
    late = (flights["arr_delay"] > LATE_MINUTES) | flights["landed"].isna()
    return predictions(flights[SCHEDULE]).ne(late, axis=0).astype(float)


def run(options: Namespace) -> Answer:
    flights = fg.data.flights()
    losses = mistakes(flights)
    graph = fg.from_events(flights["scheduled"], flights["landed"])
    bound, basis = fg.upper_bound(graph), fg.order_basis(graph)
    bound.verify()
    basis.verify()
    on_basis, default = fg.play(graph, losses, fg.OrderHedge(basis=basis)), fg.play(graph, losses)
    runs = {on_basis.learner: on_basis, f"{default.learner} (default)": default}

    totals, no_arrival = losses.sum(), int(flights["landed"].isna().sum())
    data = {
        "graph": graph_data(graph),
        "no_arrival": no_arrival,
        "mistakes": totals.astype(int).to_dict(),
        "upper_bound": bound.summary(),
        "order_basis": {"orders": len(basis), "value": basis.value},
        "order_hedge": on_basis.summary(),
        "default_learner": default.summary(),
    }
    rules = [(name, figure(total, ",.0f")) for name, total in totals.sort_values().items()]
    learners = [
        (name, *(figure(value, ",.1f") for value in (each.incurred.sum(), each.regret, each.guarantee)))
        for name, each in runs.items()
    ]
    lines = [
        f"Will a flight arrive over {LATE_MINUTES} minutes late? {len(graph):,} flights from New York, January 2013.",
        f"An outcome is known only once the flight lands. The {no_arrival:,} flights with no arrival",
        "count as late, and are never seen. These rules predict from the schedule alone:",
        "",
        *table(("rule", "mistakes"), rules, "<>"),
        "",
        f"Upper bound: UB = {bound.value:.6f}, certified gap {bound.gap:.1e}",
        f"  The guarantees scale with UB. With instant feedback it would be {len(graph) ** 0.5:.1f}.",
        f"Order basis: {len(basis):,} orders, of value {basis.value:.2f}",
        "  An order is a chain of flights, each landed before the next is due to leave.",
        "  OrderHedge weighs the rules along each order, and mixes the results.",
        "",
        *table(("learner", "mistakes", "regret", "guarantee"), learners, "<>>>"),
        "",
        "Regret is a learner's expected mistakes beyond those of the best rule in hindsight.",
        "The guarantee is proved: no outcomes could have pushed the regret above it.",
    ]
    return Answer(data, lines, [lambda ax: fg.plots.regret(runs, ax)])
