"""Whether there is a Ray to use, found out without importing it, which takes a second."""

import os
import sys


def has_cluster() -> bool:
    if "RAY_ADDRESS" not in os.environ:
        return False
    from adsray.distributed.cluster import cluster_address

    return bool(cluster_address())


def has_ray() -> bool:
    """A cluster, or a connection that this process has made already."""
    return has_cluster() or ("ray" in sys.modules and sys.modules["ray"].is_initialized())
