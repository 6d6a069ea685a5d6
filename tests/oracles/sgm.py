"""Dense reference implementations of the sgm kernels, on unpadded arrays."""

import numpy as np

TILE_SIZE = 32


def _compute_descriptors(colour, grey, gradient_shift):
    height, width = grey.shape
    padded = np.pad(grey, 2, mode="edge")

    def get_neighbours(j, i):
        return padded[2 + j : 2 + j + height, 2 + i : 2 + i + width]

    offsets = [(-2, 0), (2, 0), *((j, i) for j in (-1, 0, 1) for i in range(-2, 3) if i or j)]
    census = np.dstack([(grey - get_neighbours(j, i)) * (-1) ** (i + j) > 0 for j, i in offsets])
    gradients = []
    for j, i in (0, 1), (1, 0):
        gradient = (get_neighbours(j, i) - get_neighbours(-j, -i)) / 2**gradient_shift
        magnitude = np.interp(np.abs(gradient), [0, 6, 40, 1064], [0, 6, 23, 151])
        gradients.append(np.floor(np.sign(gradient) * magnitude + 0.5).astype(int))
    return census, np.dstack([*gradients, colour[0] - colour[1], colour[2] - colour[1]])


def _compute_wrapped_distance(a, b):
    return np.abs((a - b + 128) % 256 - 128)


def _compute_costs(left, right, disparities, prior, settings):
    census, values = _compute_descriptors(*left, settings.gradient_shift)
    right_census, right_values = _compute_descriptors(*right, settings.gradient_shift)
    limits, width = settings.costs, prior.shape[1]
    texture = _compute_wrapped_distance(values[..., 0], 0)
    out_of_view_cost = limits.min_out_of_view_cost + np.minimum(texture // 2, 7)
    out_of_view_cost *= census.any(axis=2) | values[..., :2].any(axis=2)
    costs = []
    for disparity in disparities:
        x_right = np.arange(width) + disparity
        clamped_x = np.clip(x_right, 0, width - 1)
        distances = _compute_wrapped_distance(right_values[:, clamped_x], values)
        gradient_x, gradient_y, red, blue = np.moveaxis(distances, 2, 0)
        minor_cost = 2 * np.minimum(gradient_y, limits.max_gradient_y)
        minor_cost += np.minimum(red + blue, limits.max_colour)
        minor_cost += np.minimum(_compute_wrapped_distance(prior, disparity), limits.max_prior)
        cost = (right_census[:, clamped_x] != census).sum(axis=2) + minor_cost // 4
        cost += 4 * np.minimum(gradient_x, limits.max_gradient_x)
        costs.append(np.where((x_right < 1) | (x_right >= width - 1), out_of_view_cost, cost))
    return np.dstack(costs)


def _aggregate_downwards(colour, costs, is_candidate, settings):
    """Return the path costs. A pixel's diagonal neighbours are clamped to its half of a tile."""
    x = np.arange(costs.shape[1])
    neighbours = x - (x % 16 > 0), x + (x % 16 < 15)
    beliefs = np.where(is_candidate, costs, 255)
    for y in range(1, len(costs)):
        contrast = np.abs(colour[y] - colour[y - 1]).max(axis=1, keepdims=True)
        jump_penalty = settings.costs.jump_penalty >> np.searchsorted([1, 4, 12], contrast)
        padded = np.pad(beliefs[y - 1], ((0, 0), (1, 1)), constant_values=255)
        stepped = np.minimum(padded[:, 2:], padded[:, :-2]) + settings.step_penalty
        message = np.minimum(beliefs[y - 1], stepped) - beliefs[y - 1].min(axis=1, keepdims=True)
        message = np.minimum(message, jump_penalty)
        diagonal = (message[neighbours[0]] + message[neighbours[1]] + 1) // 2
        beliefs[y] = np.minimum(beliefs[y] + (message + diagonal + 1) // 2, 255)
    return beliefs


def find_matches(left, right, disparities, is_candidate, prior, settings):
    """Match two (colour, grey) views. `is_candidate` has the shape (rows, columns, disparities)."""
    height, width = prior.shape
    padding = (0, -height % TILE_SIZE), (0, -width % TILE_SIZE), (0, 0)
    costs = np.pad(_compute_costs(left, right, disparities, prior, settings), padding)
    colour = np.pad(np.moveaxis(left[0], 0, 2), padding, mode="edge")
    is_candidate = is_candidate.repeat(TILE_SIZE, 0).repeat(TILE_SIZE, 1)
    sums = np.zeros_like(costs)
    for axis, direction in np.ndindex(2, 2):
        *inputs, total = (
            array.swapaxes(0, axis)[:: 1 - 2 * direction]
            for array in (colour, costs, is_candidate, sums)
        )
        total += _aggregate_downwards(*inputs, settings) // 2
    sums = np.minimum(sums, 255)[:height, :width]

    fixed_disparity = np.full((height, width), -1)
    x_right = np.arange(width)[:, None] + disparities
    for y, x in np.ndindex(height, width):
        candidates = np.flatnonzero(is_candidate[y, x])
        totals = sums[y, x, candidates]
        best = totals.argmin()
        best_x = x_right[x, candidates[best]]
        second_total = totals[np.abs(np.arange(len(totals)) - best) > 1].min(initial=255)
        right_total = sums[y][(x_right == best_x) & is_candidate[y, :width]].min()
        if 0 <= best_x < width and totals[best] <= min(second_total - 4, right_total + 4):
            fixed_disparity[y, x] = 16 * candidates[best]
            if 0 < best < len(totals) - 1:
                before, after = totals[[best - 1, best + 1]] - totals[best]
                fixed_disparity[y, x] += np.floor(
                    8 * (before - after) / max(before, after, 1) + 0.5
                )
    return fixed_disparity


def compute_weighted_median(view, fixed_disparity, offsets, contrast_shift):
    height, width = fixed_disparity.shape
    medians = np.empty(fixed_disparity.shape)
    for y, x in np.ndindex(height, width):
        v, u = np.clip(offsets + np.array([y, x]), 0, [height - 1, width - 1]).T
        contrast = np.abs(view[v, u].astype(int) - view[y, x]).max(axis=1)
        weights = np.maximum(15 - (contrast >> contrast_shift), 0)
        medians[y, x] = np.quantile(
            fixed_disparity[v, u], 0.5, weights=weights, method="inverted_cdf"
        )
    return medians
