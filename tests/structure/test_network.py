import copy

import numpy as np
import pytest
import torch

from adsray.structure.batch import Batch
from adsray.structure.excerpts import restrict
from adsray.structure.learner import Example, Learner, collate
from adsray.structure.truth import Truth
from tests.structure.ads import TAGS, made_up_ad


def example(model, ad, scenes):
    [excerpt] = model.reader.blocks(restrict(ad, model.config.modalities))
    return Example(excerpt, Truth.of(scenes, TAGS, len(ad.picture)).targets(excerpt.lattice))


@torch.no_grad()
def outputs_of_first(network, excerpts):
    encoded = network.encode(Batch.of(excerpts))
    boundaries, spans, _ = network.match(encoded)
    lattice = excerpts[0].lattice
    tagged = network.tag(encoded, torch.arange(len(lattice.first)))
    return [boundaries[: len(lattice.joints)], spans[: len(lattice.first)], *tagged]


def test_an_ads_outputs_do_not_depend_on_its_batch(model):
    short = example(model, *made_up_ad(20, ["story"], [7])).excerpt
    long = example(model, *made_up_ad(21)).excerpt
    alone, together = (outputs_of_first(model.network, excerpts) for excerpts in ([short], [short, long]))
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_the_loss_is_a_mean_over_examples_so_that_workers_can_share_a_batch(model):
    examples = [example(model, *made_up_ad(20, ["story"], [7])), example(model, *made_up_ad(21))]
    learner = Learner(model.network, model.config, example_count=6)
    random = np.random.default_rng(0)
    apart = [learner(collate([each], random)).item() for each in examples]
    assert learner(collate(examples, np.random.default_rng(0))).item() == pytest.approx(np.mean(apart), 1e-4)


@torch.no_grad()
def test_the_tagger_of_the_paper_reads_the_whole_ad_and_is_told_where_a_proposal_lies(paper):
    network, excerpt = copy.deepcopy(paper.network), example(paper, *made_up_ad(20)).excerpt
    span = torch.tensor(excerpt.lattice.index(np.array([0]), np.array([2])))

    def vector(of):
        return network.tag(network.encode(Batch.of([of])), span).vectors

    usual, picture = vector(excerpt), excerpt.tracks[0].copy()
    picture[-1] *= -1
    assert not torch.equal(vector(excerpt._replace(tracks=[picture, *excerpt.tracks[1:]])), usual)
    assert not torch.equal(vector(excerpt._replace(text=-excerpt.text)), usual)
    network.locator.location.weight[1] = network.locator.location.weight[0]
    assert not torch.equal(vector(excerpt), usual)
