from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from adsray.core.time import iou
from adsray.structure.lattice import Lattice
from adsray.structure.losses import partition_loss
from adsray.structure.scoring import Odds, credit

quick = settings(derandomize=True, max_examples=40, deadline=None)


@st.composite
def scored_lattices(draw):
    gaps = draw(st.lists(st.integers(1, 4), min_size=1, max_size=7))
    lattice = Lattice.over(np.cumsum([draw(st.integers(0, 3)), *gaps]), draw(st.integers(4, 30)))
    return lattice, 3 * np.random.default_rng(draw(st.integers(0, 99))).normal(size=len(lattice.first))


def every_partition(lattice):
    """Each as a list of spans, found without the lattice's own index."""
    spans = {ends: span for span, ends in enumerate(zip(lattice.first, lattice.last, strict=True))}
    end = len(lattice.joints) - 1
    for count in range(end):
        for inner in combinations(range(1, end), count):
            partition = [spans.get(ends) for ends in zip([0, *inner], [*inner, end], strict=True)]
            if None not in partition:
                yield partition


def test_a_lattice_holds_the_spans_up_to_the_longest():
    lattice = Lattice.over(np.array([0, 2, 3, 6]), longest=4)
    assert lattice.clips.tolist() == [[0, 2], [0, 3], [2, 3], [2, 6], [3, 6]]
    assert lattice.index(lattice.first, lattice.last).tolist() == [0, 1, 2, 3, 4]


@quick
@given(scored_lattices())
def test_the_best_partition_is_the_best_of_all(case):
    lattice, gains = case
    best = max(every_partition(lattice), key=lambda spans: gains[spans].sum())
    assert lattice.best_partition(gains).tolist() == best


@quick
@given(scored_lattices())
def test_marginals_sum_over_all_partitions(case):
    lattice, scores = case
    partitions = list(every_partition(lattice))
    normaliser = logsumexp([scores[spans].sum() for spans in partitions])
    expected = np.zeros_like(scores)
    for spans in partitions:
        expected[spans] += np.exp(scores[spans].sum() - normaliser)
    marginals, found = lattice.marginals(scores)
    assert found == pytest.approx(normaliser)
    assert marginals == pytest.approx(expected)


@quick
@given(scored_lattices())
def test_the_partition_loss_has_the_value_and_gradient_of_the_plain_sum(case):
    lattice, values = case
    partitions = list(every_partition(lattice))
    scores = torch.tensor(values[:, None], requires_grad=True)
    totals = torch.stack([scores[spans].sum() for spans in partitions])
    plain = totals.logsumexp(0) - totals[-1]
    loss = partition_loss(scores, lattice, np.array([0, *lattice.last[partitions[-1]]]))
    found, expected = ([each, *torch.autograd.grad(each, scores)] for each in (loss, plain))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@quick
@given(scored_lattices())
def test_confidence_is_the_expected_credit(case):
    lattice, scores = case
    odds = Odds.from_partitions(lattice, np.zeros((len(lattice.joints), 1)), scores[:, None, None])
    expected = credit(iou(lattice.clips[:, None], lattice.clips)) @ lattice.marginals(scores)[0]
    assert odds.confidence == pytest.approx(expected.clip(max=1), abs=0.01)
    assert odds.boundary[[0, -1]] == pytest.approx([1, 1])


@quick
@given(scored_lattices(), st.floats(-5, 20))
def test_nms_keeps_the_best_span_and_none_that_overlap(case, threshold):
    lattice, scores = case
    kept = lattice.suppress(scores, threshold)
    assert scores.argmax() in kept
    assert (np.diff(lattice.clips[kept].ravel()) >= 0).all()
    for span in np.setdiff1d(np.flatnonzero(scores >= threshold), kept):
        assert (scores[kept][iou(lattice.clips[span], lattice.clips[kept]) > 0] > scores[span]).any()


@quick
@given(scored_lattices())
def test_the_inner_maximum_leaves_out_both_ends(case):
    lattice, _ = case
    values = np.random.default_rng(0).random(len(lattice.joints))
    ends = zip(lattice.first, lattice.last, strict=True)
    assert lattice.inner_maximum(values).tolist() == [values[a + 1 : b].max(initial=0) for a, b in ends]
