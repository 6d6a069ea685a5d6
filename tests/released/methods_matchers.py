from skimage import data

import stereogaze as sg

left, right, _ = data.stereo_motorcycle()
d = sg.estimate_disparity(left, right, "dsad", search_range=(-120, 90), window=9)
