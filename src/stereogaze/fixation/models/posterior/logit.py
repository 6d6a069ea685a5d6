"""The conditional logit model: choice probabilities and maximum-likelihood weights."""

import numpy as np

_RIDGE_PENALTY = 1.0
_MAX_NEWTON_STEPS = 50
_BLOCK_SIZE = 128  # choice sets per block, so that a block fits in cache


def compute_softmax(logits: np.ndarray) -> np.ndarray:
    """Convert `logits` to float64 probabilities along the last axis."""
    # A refit amplifies rounding, so this subtraction stays in the precision of `logits`.
    shifted_logits = logits - logits.max(axis=-1, keepdims=True)
    odds = np.exp(shifted_logits, dtype=float)
    return np.divide(odds, odds.sum(axis=-1, keepdims=True), out=odds)


def fit_conditional_logit(terms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Fit a ridge-penalised conditional logit by Newton's method with backtracking.

    `terms` has shape (choice sets, alternatives, terms) and `offsets`, which is added to the
    logits, (choice sets, alternatives). Alternative 0 of each set is the chosen one.
    """
    term_count = terms.shape[-1]

    def compute_loss(weights: np.ndarray) -> float:
        likelihoods = compute_softmax(terms @ weights.astype(np.float32) + offsets)[:, 0]
        return _RIDGE_PENALTY * weights @ weights / 2 - np.log(likelihoods + 1e-300).sum()

    weights = np.zeros(term_count)
    loss = compute_loss(weights)
    for _ in range(_MAX_NEWTON_STEPS):
        gradient, hessian = _RIDGE_PENALTY * weights, _RIDGE_PENALTY * np.eye(term_count)
        for start in range(0, len(terms), _BLOCK_SIZE):
            block = terms[start : start + _BLOCK_SIZE]
            logits = block @ weights.astype(np.float32) + offsets[start : start + _BLOCK_SIZE]
            probabilities = compute_softmax(logits).astype(np.float32)
            centred = block - probabilities[:, None] @ block
            gradient -= centred[:, 0].sum(axis=0)
            scaled = (centred * np.sqrt(probabilities)[..., None]).reshape(-1, term_count)
            hessian += scaled.T @ scaled
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 0.01:
            break
        while (trial_loss := compute_loss(weights - step)) > loss and step @ gradient > 1e-6:
            step /= 2
        weights, loss = weights - step, trial_loss
    return weights.astype(np.float32)
