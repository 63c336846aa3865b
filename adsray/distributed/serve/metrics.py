"""What the endpoint tells Prometheus, beside Serve's own counts of requests by route and status."""

from collections.abc import Mapping

from ray.util.metrics import Counter, Gauge, Histogram

_SECONDS = [0.01, 0.03, 0.1, 0.3, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600]


class Metrics:
    def __init__(self) -> None:
        self._depth = Gauge("adsray_queue_depth", "Videos being uploaded, waiting or being analysed")
        self._answers = Counter("adsray_answers", "Videos answered", tag_keys=("outcome", "model"))
        self._stages = Histogram("adsray_stage_seconds", "Time in each stage", _SECONDS, tag_keys=("stage",))

    def record_queue_depth(self, videos: int) -> None:
        self._depth.set(videos)

    def record_answer(self, outcome: str, model_id: str, seconds_by_stage: Mapping[str, float]) -> None:
        self._answers.inc(tags={"outcome": outcome, "model": model_id})
        for stage, seconds in seconds_by_stage.items():
            self._stages.observe(seconds, {"stage": stage})
