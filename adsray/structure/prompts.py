"""Words whose embeddings point out directions among the picture features.

Two shots of one kitchen can differ in everything but the kitchen. Seen only along the directions
of many places, they are close. The lists need not name a picture's place, only span the kinds.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from adsray.core.arrays import Floats
from adsray.features.extractors.prompts import EmbedPrompts
from adsray.labels.types import Tag
from adsray.structure.vectors import unit

_PLACES = """
kitchen, living room, bedroom, bathroom, dining room, hallway, staircase, garage, basement, laundry room,
nursery, balcony, front porch, back yard, garden, office, meeting room, classroom, library, laboratory,
hospital, gym, locker room, swimming pool, restaurant, cafe, bar, night club, supermarket, clothes shop,
shopping mall, market, hair salon, hotel lobby, elevator, factory, warehouse, workshop, church, museum,
theatre stage, concert, television studio, stadium, sports field, basketball court, playground, park,
city street, suburban street, alley, rooftop, parking lot, petrol station, highway, country road, bridge,
tunnel, car interior, bus, train, railway station, airport, airplane cabin, boat, harbour, beach, ocean,
underwater scene, lake, river, forest, jungle, meadow, farm, village, mountain, desert, snowy landscape,
cave, sky, city skyline, construction site, castle, campsite, spaceship, battlefield, party, wedding,
dark room, street at night, sunset, white studio backdrop
"""
_FORMATS = """
a scene from a film, a person talking to the camera, an interview, a close-up of a product,
hands using a product, a screenshot of an app, a phone screen, a video game, a cartoon, a 3d animation,
a title card with large text, a brand logo on a plain background, a logo and a slogan over a picture,
a price offer and a call to action, film credits and a release date, a black screen, a white screen,
a blurry transition, a close-up of a face, a wide shot of a landscape, a crowd of people,
an action scene with an explosion, a car driving, food, an animal, an indoor scene, an outdoor scene,
a picture with subtitles, a split screen, a product package with a logo
"""


class Directions(NamedTuple):
    """Each is [picture width, directions]."""

    places: Floats
    formats: Floats
    tags: Floats

    @classmethod
    def of(cls, tags: Sequence[Tag], width: int, embed: EmbedPrompts | None) -> Self:
        if not (embed and width):  # With no words to point the way, every direction counts.
            every = np.eye(width, dtype=np.float32)
            return cls(every, every, np.zeros((width, len(tags)), np.float32))
        places = embed(_place_prompts())
        names = [tag.name.replace("_", " ") for tag in tags]
        described = [
            f"{name}: {tag.description}" if tag.description else name
            for name, tag in zip(names, tags, strict=True)
        ]
        words = unit(embed(names) + embed(described))
        return cls((places - places.mean(axis=0)).T, embed(_listed(_FORMATS)).T, words.T)


def general_prompts() -> list[str]:
    return _place_prompts() + _listed(_FORMATS)


def _place_prompts() -> list[str]:
    return [f"a photo of a {place}" for place in _listed(_PLACES)]


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]
