"""How Inference autoscales. Serve pickles this module into its controller, so it imports none of ours."""

from typing import Any

from ray.serve.config import AutoscalingContext

MOST_THREADS = 8
"""Of a replica that shares its node's cores."""
LOAD = "working_on"


def by_requests_in_work(context: AutoscalingContext) -> tuple[float, dict[str, Any]]:
    """Serve's own policy would count those that wait for a decoder, and start GPUs for want of CPUs."""
    loads = (context.aggregated_metrics or {}).get(LOAD)
    if not loads:
        return context.target_num_replicas, {}
    config: Any = context.config
    # While any request waits, the last replica stays.
    load = max(sum(loads.values()), min(context.total_num_requests, 1))
    return load / config.get_target_ongoing_requests(), {}
