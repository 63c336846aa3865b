"""What the user asks to have trained. Every small file is read at once, so no mistake waits for long work."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from adsray.core.errors import UsageError
from adsray.core.progress import say
from adsray.core.storage import Address
from adsray.features.recipe import Recipe
from adsray.features.store import Entry, Store
from adsray.model.model import Model
from adsray.training.config import Config, load_config
from adsray.training.dataset import Dataset, Labels
from adsray.training.loop import check_training_is_possible


@dataclass(frozen=True)
class Request:
    config: Config
    labels: Labels
    seed: int
    skip_missing: bool
    start: Model
    """The model before training: its recipe, and any part that it borrows."""

    @classmethod
    def read(
        cls,
        *,
        labels: Address | None = None,
        interest: Address | None = None,
        tags: Address | None = None,
        descriptions: Address | None = None,
        interest_from: Address | None = None,
        config: Config | Address = "default",
        seed: int = 0,
        skip_missing: bool = False,
    ) -> Self:
        check_training_is_possible()
        if interest and interest_from:
            raise UsageError("give --interest to train that part, or --interest-from to borrow it, not both")
        settings = load_config(config)
        given = Labels.read(labels, interest, tags, descriptions)
        start = Model(Recipe.pin(settings.features))
        if interest_from:
            start = start.with_interest_of(interest_from)
        elif not interest and start.can_borrow_from(Model.load()):
            say("Without --interest, the model borrows the built-in model's interestingness part.")
            start = start.with_interest_of(None)
        return cls(settings, given, seed, skip_missing, start)

    def dataset(
        self, store: Store, entries: Iterable[Entry] | None = None, recipe: Recipe | None = None
    ) -> Dataset:
        """The labelled ads among `entries`, by default among all that the store has."""
        among = store.videos(former_names=True) if entries is None else entries
        return Dataset.load(
            self.labels, store, among, recipe or self.start.recipe, skip_missing=self.skip_missing
        )
