"""What can be known of a model's folder without loading PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.formats import Format
from adsray.features.recipe import Recipe

FORMAT = Format("model folder", "model.json", version=1)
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
        return Recipe.model_validate(FORMAT.read(folder)["recipe"])


@contextmanager
def damage_named(folder: storage.Address) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise AdsrayError(f"the model in {folder} is damaged: {error!r}") from error
