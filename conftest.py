import os
from importlib.util import find_spec

from hypothesis import HealthCheck, settings

os.environ["FGRAPH_PROGRESS"] = "0"
os.environ["MPLBACKEND"] = "Agg"

collect_ignore = ["docs/site_hooks.py"]
collect_ignore += [f"fgraph/forecasts/{library}.py" for library in ("river", "sktime") if not find_spec(library)]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("FGRAPH_EXAMPLES", 50)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
