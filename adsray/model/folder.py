"""What can be known of a model's folder without loading PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.formats import Format
from adsray.core.time import CLIP_S
from adsray.features.recipe import Recipe, encoder_class

FORMAT = Format("model folder", "model.json", version=2)
BUILT_IN = Path(__file__).with_name("built_in")


def model_in(folder: storage.Address | None) -> storage.Address:
    """`folder` is a model's, or a sweep's. Without one, the built-in model."""
    if folder is None:
        return BUILT_IN
    best = storage.join(folder, "model")
    return best if not FORMAT.marks(folder) and FORMAT.marks(best) else folder


def files_of(folder: storage.Address | None) -> list[str]:
    folder = model_in(folder)
    weights = [name for name in storage.list_names(folder) if name.endswith(".safetensors")]
    return [storage.join(folder, name) for name in (FORMAT.file_name, *weights)]


def recipe_in(folder: storage.Address | None) -> Recipe:
    folder = model_in(folder)
    with damage_named(folder):
        return recipe_of(FORMAT.read(folder))


def recipe_of(saved: dict[str, Any]) -> Recipe:
    """From model.json. A model reads the latest version of each feature, if that is no older than its own."""
    facts = saved["recipe"]
    if saved["format_version"] == 1:
        encoders = [{"fingerprint": each.pop("key"), **each} for each in map(dict, facts["encoders"])]
        # It saw every picture, and must still read the store that the default config fills.
        facts = facts | {"encoders": encoders, "picture_every_s": CLIP_S, "stand_in_every_s": 2.0}
    for encoder in facts["encoders"]:
        encoder_class(encoder["kind"])  # A package that is not installed is no damage.
    recipe = Recipe.model_validate(facts)
    if unknown := sorted(set(saved.get("features", {}).values()) - recipe.readable_keys):
        raise AdsrayError(
            f"the model reads {', '.join(unknown)}, which is newer than what is installed here. "
            "Upgrade adsray, and any package that adds an encoder."
        )
    return recipe


@contextmanager
def damage_named(folder: storage.Address) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise AdsrayError(f"the model in {folder} is damaged: {error!r}") from error
