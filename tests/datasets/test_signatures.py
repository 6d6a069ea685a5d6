import numpy as np
import pytest

from stereogaze.datasets.signatures import (
    MIN_COPY_CORRELATION,
    compare_signatures,
    compute_signature,
    find_copies,
)
from stereogaze.datasets.synthetic.rendering import render_scene


@pytest.fixture(scope="module")
def pairs():
    return [next(render_scene(index))[:2] for index in range(8)]


@pytest.mark.parametrize(
    "transform",
    [
        lambda left, right: (right, left),
        lambda left, right: (left[::2, ::2, 1], right[::2, ::2, 1]),
        lambda left, right: (np.roll(left, 19, 1), np.roll(right, -19, 1)),
    ],
)
def test_the_search_equals_an_exhaustive_comparison(pairs, transform):
    references = np.array([compute_signature(*pair) for pair in pairs[:6]])
    signatures = np.array([compute_signature(*transform(*pair)) for pair in pairs[3:]])
    expected = {
        i: j
        for i, signature in enumerate(signatures)
        for j, reference in enumerate(references)
        if compare_signatures(signature, reference) >= MIN_COPY_CORRELATION
    }
    assert find_copies(signatures, references) == expected == {0: 3, 1: 4, 2: 5}


def test_uniform_images_and_empty_sets_have_no_copies():
    signatures = np.array([compute_signature(*np.full((2, 50, 50), 9, np.uint8))] * 2)
    assert find_copies(signatures, signatures) == find_copies(signatures[:0], signatures) == {}
