"""The neural observer's own regressors, of the next fixation and of a fixation's duration."""

import numpy as np

from stereogaze.fixation.models.posterior import saccades

EMBEDDING_SIZE = 384
UNIT_DEG = 0.5
"""The unit of distance of the saccade terms."""

SIMILARITY_TERMS = (
    "similar_to_current",
    "very_similar_to_current",
    "similar_and_nearby",
    "similar_to_earlier",
    "very_similar_to_earlier",
)
SACCADE_TERMS = (*saccades.TERMS, *SIMILARITY_TERMS)
DURATION_TERMS = (
    "intercept",
    "log_density",
    "log_density_early",
    "early",
    "log_order",
    "log_length",
    "log_length_squared",
    "onward",
    *(f"embedding_{index}" for index in range(EMBEDDING_SIZE)),
)

_NEARBY_ROW = saccades.TERMS.index("within_8")


def compute_embeddings(tokens: np.ndarray) -> np.ndarray:
    """Centre the patch `tokens` of one image, (rows, columns, size), and scale each to length 1."""
    centred = tokens - tokens.mean(axis=(0, 1))
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-6)


def compute_similarity_terms(
    similarities: np.ndarray, patch_indices: np.ndarray, saccade_terms: np.ndarray
) -> np.ndarray:
    """Evaluate `SIMILARITY_TERMS` for the candidate cells, which lie in `patch_indices`.

    `similarities` has a row for each remembered fixation, the current one last, with the cosine
    between its embedding and that of each patch. Patches of one object have a high cosine.
    """
    current = similarities[-1].clip(min=0)[patch_indices]
    earlier = similarities[:-1].max(axis=0, initial=0)[patch_indices]
    nearby = saccade_terms[_NEARBY_ROW]
    return np.array([current, current**2, current * nearby, earlier, earlier**2])


def compute_duration_terms(
    history: np.ndarray, log_densities: np.ndarray, embeddings: np.ndarray
) -> np.ndarray:
    """Evaluate `DURATION_TERMS` for each fixation after the start, with shape (fixations, terms).

    `history` has rows of x, y in `UNIT_DEG`. The other arguments have one row per fixation.
    """
    steps = np.diff(history, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / (lengths[:, None] + 1)
    onward = np.r_[0, (directions[1:] * directions[:-1]).sum(axis=1)]
    # The training scanpaths last 3 s, so later fixations must not extrapolate the trend.
    order = np.arange(1, len(steps) + 1).clip(max=10)
    log_lengths = np.log1p(lengths)
    return np.column_stack(
        [
            *(np.ones(len(steps)), log_densities, log_densities / order, 1 / order, np.log(order)),
            *(log_lengths, log_lengths**2, onward, embeddings),
        ]
    )
