"""The whole network: the encoder, boundary matching and tagging."""

from typing import NamedTuple

from torch import Tensor, nn

from adsray.structure.batch import Batch
from adsray.structure.bert import Bert
from adsray.structure.config import StructureConfig
from adsray.structure.fusion import Fusion, Locator
from adsray.structure.layers import Scaler, Scorers
from adsray.structure.pem import Pem
from adsray.structure.tagging import Tagged, Tagger
from adsray.structure.tem import Tem

_BOUNDARY_PRIOR = -2.0


class Widths(NamedTuple):
    tracks: list[int]
    text: int
    joint_cues: int
    span_cues: int
    tags: int


class Encoded(NamedTuple):
    batch: Batch
    """With its inputs scaled, and its text as vectors."""
    states: Tensor
    """[excerpts, clips, fusion width]"""


class Matched(NamedTuple):
    boundary_logits: Tensor
    """[nodes, scorers]"""
    span_logits: Tensor
    """[spans, scorers, outputs]"""
    boldness: Tensor
    """The sum of the squares of what TEM and PEM contribute."""


class Network(nn.Module):
    def __init__(self, config: StructureConfig, widths: Widths, bert: Bert | None) -> None:
        super().__init__()
        self.widths, self.bert = widths, bert
        fusion, bmn, cues, clip_width = config.fusion, config.bmn, config.cues, sum(widths.tracks)
        self.scale_clips = Scaler(clip_width)
        self.scale_joints = Scaler(widths.joint_cues)
        self.scale_spans = Scaler(widths.span_cues)
        self.fusion = Fusion(fusion, clip_width, widths.text)
        self.tem = Tem(bmn, fusion)
        self.pem = Pem(bmn, fusion.width)
        self.joint_scorers = Scorers(widths.joint_cues, 1, cues, cues.joint_noise) if cues.scorers else None
        self.span_scorers = (
            Scorers(widths.span_cues, bmn.span_outputs, cues, cues.span_noise) if cues.scorers else None
        )
        self.locator = Locator(fusion, clip_width, widths.text) if config.tagging.locate else None
        self.tagger = Tagger(config.tagging, fusion.width, widths.tracks, widths.span_cues, widths.tags)

    def encode(self, batch: Batch) -> Encoded:
        text = self.bert(batch.text, batch.text_mask) if self.bert else batch.text.float()
        batch = batch._replace(
            clips=self.scale_clips(batch.clips),
            text=text,
            joint_cues=self.scale_joints(batch.joint_cues),
            span_cues=self.scale_spans(batch.span_cues),
        )
        return Encoded(batch, self.fusion(batch))

    def match(self, encoded: Encoded) -> Matched:
        batch, states = encoded
        boundaries, spans = self.tem(states, batch), self.pem(states, batch)[:, None]
        boldness = boundaries.square().sum() + spans.square().sum()
        if self.joint_scorers and self.span_scorers:
            boundaries = boundaries + self.joint_scorers(batch.joint_cues)[..., 0]
            spans = spans + self.span_scorers(batch.span_cues)
        return Matched(boundaries + _BOUNDARY_PRIOR, spans, boldness)

    def tag(self, encoded: Encoded, spans: Tensor) -> Tagged:
        batch, states = encoded
        inside = batch.inside(spans)
        shares = inside / inside.sum(dim=1, keepdim=True)
        fused = self.locator(batch, inside) if self.locator else shares @ states[batch.clip_mask]
        return self.tagger(fused, shares @ batch.clips, batch.span_cues[spans])
