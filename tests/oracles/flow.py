"""Reference implementations of the steps of Classic+NL, in float64 NumPy and SciPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve


def compute_structure(image, iteration_count=100, theta=1 / 8):
    """Apply ROF denoising on -1 to 1, by projected gradient steps on the dual field."""
    f = image.astype(np.float64) / 127.5 - 1
    px, py = np.zeros((2, *f.shape))

    def compute_primal():
        return f + theta * (np.diff(px, axis=1, prepend=0) + np.diff(py, axis=0, prepend=0))

    for _ in range(iteration_count):
        u = compute_primal()
        px = px + np.diff(u, axis=1, append=u[:, -1:]) / (4 * theta)
        py = py + np.diff(u, axis=0, append=u[-1:]) / (4 * theta)
        length = np.maximum(1, np.hypot(px, py))
        px, py = px / length, py / length
    return (compute_primal() + 1) * 127.5


def interpolate_cubic(image, x):
    """Interpolate `image` at the columns `x` with Keys's cubic kernel."""
    total = 0
    for tap in np.floor(x) + np.arange(-1, 3)[:, None, None]:
        s = np.abs(x - tap)
        weight = np.where(s < 1, 1.5 * s**3 - 2.5 * s**2 + 1, -0.5 * s**3 + 2.5 * s**2 - 4 * s + 2)
        columns = np.clip(tap, 0, image.shape[1] - 1).astype(int)
        total = total + weight * np.take_along_axis(image, columns, 1)
    return total


def solve_step(flow, error, gradient, smoothness, robust):
    """Solve the sparse normal equations directly for the damped, unclipped step."""

    def compute_weights(x):
        return sparse.diags_array(0.45 * (x**2 + 1e-6) ** -0.55 if robust else np.ones(len(x)))

    def create_difference_matrix(size):
        return sparse.csr_array(np.diff(np.eye(size), axis=0))

    height, width = flow.shape
    u, error, gradient = (x.astype(np.float64).ravel() for x in (flow, error, gradient))
    differences = sparse.vstack(
        [
            sparse.kron(sparse.eye_array(height), create_difference_matrix(width)),
            sparse.kron(create_difference_matrix(height), sparse.eye_array(width)),
        ]
    )
    regulariser = smoothness * differences.T @ compute_weights(differences @ u) @ differences
    weighted_gradient = compute_weights(error) @ gradient
    matrix = sparse.csc_array(sparse.diags_array(weighted_gradient * gradient + 1e-3) + regulariser)
    return spsolve(matrix, -weighted_gradient * error - regulariser @ u).reshape(height, width)


def compute_edge_mask(flow):
    gradients = (ndimage.sobel(flow, axis, mode="nearest") / 8 for axis in (0, 1))
    return ndimage.binary_dilation(np.hypot(*gradients) > 0.25, np.ones((5, 5)))


def compute_occlusion_cost(flow, error):
    divergence = ndimage.correlate1d(flow, [-0.5, 0, 0.5], mode="nearest")
    return np.minimum(divergence, 0) ** 2 / (2 * 0.3**2) + error**2 / (2 * 20**2)


def compute_weighted_quantile(flow, lab, cost, fraction):
    """Return the weighted quantile `fraction` of each 15 x 15 window."""

    def extract_windows(plane):
        padded = np.pad(plane.astype(np.float64), 7, mode="edge")
        return sliding_window_view(padded, (15, 15)).reshape(*plane.shape, 225)

    distance = np.add.outer(*[np.arange(-7, 8) ** 2] * 2).ravel()
    colour = sum((extract_windows(lab[..., c]) - lab[..., c, None]) ** 2 for c in range(3))
    weights = np.exp(-(distance + colour) / (2 * 7**2) - extract_windows(cost))
    values = extract_windows(flow)
    order = np.argsort(values)
    cumulative_weights = np.take_along_axis(weights, order, -1).cumsum(-1)
    rank = (cumulative_weights >= fraction * cumulative_weights[..., -1:]).argmax(-1)
    return np.take_along_axis(np.sort(values), rank[..., None], -1)[..., 0]
