"""The endpoint on Ray Serve.

    Endpoint ──request──▶ Inference ──video and needs──▶ Decoder
      HTTP             encoders, model ◀────pictures, as they are decoded──┘

Only Inference knows the model, and one of its replicas takes a request from start to end.
So no rollout can hand one model's features to another.
"""

from adsray.distributed.serve.deployments import application
from adsray.distributed.serve.launch import serving
from adsray.serving.settings import KEY_VARIABLE, Settings

__all__ = ["KEY_VARIABLE", "Settings", "application", "serving"]
