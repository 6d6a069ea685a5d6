import numpy as np
from scipy.ndimage import median_filter

import stereogaze as sg


def smooth_sad(left, right, search_range, size=5):
    return median_filter(sg.estimate_disparity(left, right, "dsad", search_range), size)


def depth_edges(left, right, d, step=1.0):
    return {"share": np.mean(np.abs(np.diff(d, axis=1)) > step)}
