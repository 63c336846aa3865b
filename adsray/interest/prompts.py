"""The concepts that the default model looks for. None counts as interesting until the ratings say so."""

import numpy as np

from adsray.core.arrays import Floats
from adsray.features.extractors.prompts import EmbedPrompts

_QUALITIES = """
    exciting thrilling spectacular dramatic surprising intense dangerous frightening breathtaking
    action-packed funny adorable delicious beautiful bizarre energetic joyful epic magical colourful
    boring dull plain ordinary calm empty static drab mundane monotonous bland lifeless quiet simple
    uninteresting blank cute sexy luxurious romantic tense mysterious chaotic playful futuristic impressive
    shocking sad disgusting peaceful cosy cheap fast loud huge elegant surreal familiar serious cluttered
"""
_SUBJECTS = """
    an explosion or fire; a stunt or an extreme sport; a fight or a chase; people dancing at a party;
    a cheering crowd; a close-up of an emotional face; a person talking to the camera;
    people having a conversation; a baby or a child; a pet; a wild animal; a monster or a fantasy creature;
    a cartoon; a video game; a cinematic film still with special effects; a sweeping landscape;
    a city at night; a speeding car; appetising food; a splash in slow motion;
    a product on a plain background; hands using a product; a screenshot of an app;
    a company logo on a plain background; a title card with text; a black screen;
    a price and a call to action; an office; a room in a home; a household object; a texture or a pattern;
    a blurry picture
"""


def concept_directions(embed_prompts: EmbedPrompts) -> Floats:
    """[concepts, width]. Taking away a group's mean leaves what sets each of its prompts apart."""
    qualities = [f"this is a photo of something {quality}." for quality in _QUALITIES.split()]
    subjects = [f"this is a photo of {subject.strip()}." for subject in _SUBJECTS.split(";")]
    groups = np.split(embed_prompts(qualities + subjects), [len(qualities)])
    return np.concatenate([group - group.mean(0) for group in groups])
