import numpy as np
import pytest
import torch
from torch.nn import functional

from overtone.nn import MaxConv


def plain(conv, vectors, texts):
    banks = conv.weight.split([width * conv.filters for width in conv.widths])
    rows = []
    for text in texts:
        maxima = []
        for width, bank in zip(conv.widths, banks, strict=True):
            padded = functional.pad(vectors[text].T, (width - 1, width - 1 + (len(text) == 0)))
            filters = bank.view(conv.filters, width, conv.dim).transpose(1, 2)
            maxima.append(functional.conv1d(padded, filters).max(dim=1).values)
        rows.append(torch.cat(maxima) + conv.bias)
    return torch.stack(rows)


@pytest.mark.parametrize("seed", range(25))
def test_outputs_and_gradients_equal_pytorchs(seed):
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    dim, filters, words = (int(rng.integers(1, most)) for most in (90, 40, 120))
    conv = MaxConv(
        dim, rng.integers(1, 8, rng.integers(1, 4)).tolist(), filters, threads=1 + seed % 3
    )
    torch.nn.init.normal_(conv.bias)
    vectors = torch.randn(words, dim, requires_grad=True)
    texts = [torch.randint(words, (int(n),)) for n in rng.integers(0, 25, rng.integers(1, 9))]
    offsets = torch.tensor([0, *map(len, texts)]).cumsum(0)

    fused, expected = conv(vectors, torch.cat(texts), offsets), plain(conv, vectors, texts)
    torch.testing.assert_close(fused, expected)
    upstream = torch.randn_like(fused) * (torch.rand_like(fused) < 0.6)
    inputs = vectors, conv.weight, conv.bias
    torch.testing.assert_close(
        torch.autograd.grad(fused, inputs, upstream),
        torch.autograd.grad(expected, inputs, upstream),
    )


@pytest.mark.parametrize("dim", [1, 7, 300, 4096])
@pytest.mark.parametrize("size", [0, 1e-6, 1, 1e6])
def test_rounded_products_are_good_to_three_digits_and_cannot_overflow(dim, size):
    torch.manual_seed(dim)
    conv = MaxConv(dim, (1, 3), 21)
    conv.rounded = True
    # The filters' own rows as words: no others give larger products.
    vectors = size * conv.weight.detach()
    texts = list(torch.randperm(len(vectors)).split(7))
    fused = conv(vectors, torch.cat(texts), 7 * torch.arange(len(texts) + 1))
    expected = plain(conv, vectors, texts)
    torch.testing.assert_close(fused, expected, rtol=0, atol=1e-3 * expected.abs().max().item())


def test_rounding_does_not_hide_a_diverged_weight():
    conv = MaxConv(4, (2,), 3)
    conv.rounded = True
    conv.weight.data[0, 0] = torch.nan
    assert conv(torch.ones(2, 4), torch.tensor([0, 1]), [0, 2]).isnan().all()


def test_a_batch_of_empty_texts_gives_the_bias():
    conv = MaxConv(4, (1, 3), 2)
    assert (
        conv(torch.ones(5, 4), torch.zeros(0, dtype=torch.long), [0, 0, 0]).tolist()
        == [[0] * 4] * 2
    )


@pytest.mark.parametrize(
    ("ids", "offsets"), [([0, 5], [0, 2]), ([-1], [0, 1]), ([0], [0, 2]), ([0], [0, 2, 1])]
)
def test_indices_out_of_bounds_are_refused(ids, offsets):
    with pytest.raises(ValueError, match="must"):
        MaxConv(4, (2,), 2)(torch.ones(5, 4), torch.tensor(ids), torch.tensor(offsets))
