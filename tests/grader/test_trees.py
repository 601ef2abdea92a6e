from itertools import product

import pytest
import torch

from grader.models.trees import _inside_outside, arc_marginals


def projective_trees(length):
    """Every list of heads that is a projective tree with one root. A root is its own head."""

    def ancestors(heads, word):
        chain = [word]
        while heads[chain[-1]] not in chain:
            chain.append(heads[chain[-1]])
        return chain

    for heads in product(range(length), repeat=length):
        roots = [word for word, head in enumerate(heads) if word == head]
        if len(roots) != 1 or any(ancestors(heads, word)[-1] != roots[0] for word in range(length)):
            continue
        spanned = (
            (head, inner) for word, head in enumerate(heads) for inner in range(min(word, head), max(word, head))
        )
        if all(head in ancestors(heads, inner) for head, inner in spanned):
            yield heads


def enumerated_marginals(scores):
    length = len(scores)
    arcs = torch.tensor(list(projective_trees(length)))
    chosen = torch.nn.functional.one_hot(arcs, length).mT.to(scores.dtype)
    return torch.einsum("t,thd->hd", (chosen * scores).sum((1, 2)).softmax(0), chosen)


def test_the_oracle_counts_the_known_number_of_trees():
    assert [len(list(projective_trees(length))) for length in range(1, 6)] == [1, 2, 7, 30, 143]


@pytest.mark.parametrize("seed", range(5))
def test_marginals_of_a_padded_batch_equal_enumeration(seed):
    lengths = torch.tensor([3, 1, 5, 2, 4])
    scores = 3 * torch.randn(5, 5, 5, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    marginals = arc_marginals(scores, torch.arange(5) < lengths[:, None])
    for own, found, length in zip(scores, marginals, lengths, strict=True):
        expected = torch.zeros_like(own)
        expected[:length, :length] = enumerated_marginals(own[:length, :length])
        torch.testing.assert_close(found, expected)


def test_marginals_have_the_right_gradient():
    scores = torch.randn(2, 4, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64, requires_grad=True)
    real = torch.arange(4) < torch.tensor([[4], [2]])
    assert torch.autograd.gradcheck(lambda scores: arc_marginals(scores, real), scores)


def test_the_pass_that_a_gpu_takes_gives_the_same_marginals():
    scores = torch.randn(5, 5, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    torch.testing.assert_close(_inside_outside(scores[..., None], torch)[..., 0], enumerated_marginals(scores))


def test_every_word_of_a_long_sentence_has_one_head():
    scores = 20 * torch.randn(1, 40, 40, generator=torch.Generator().manual_seed(0))
    marginals = arc_marginals(scores, torch.ones(1, 40, dtype=torch.bool))[0]
    torch.testing.assert_close(marginals.sum(0), torch.ones(40), atol=1e-3, rtol=0)
    assert marginals.trace().item() == pytest.approx(1, abs=1e-3)
