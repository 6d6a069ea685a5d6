from skimage import data

import stereogaze as sg

left, right, _ = data.stereo_motorcycle()
d = sg.estimate_disparity(left, right, "sgm", search_range=(-70, 0))  # float32
features = sg.extract_features(left, right, d)  # the paper's 14, by name
angles = sg.Display(width_m=0.6, distance_m=0.7).degrees(d, width_px=left.shape[1])
from stereogaze.features.reliable import reliable_features

robust = reliable_features(left, right, d, sg.Display())
import numpy as np

rng = np.random.default_rng(0)
X, scenes = rng.normal(size=(100, 3)), np.arange(100) // 5
mos = 3 + np.tanh(X[:, 0]) + rng.normal(0, 0.2, 100)
splits = sg.evaluate_features(X, mos, scenes, splits=100, seed=0, C=(1, 8, 64), gamma=(0.01, 0.1))
print(splits[["srocc", "lcc", "rmse"]].mean())
path = sg.simulate_scanpath(left, "elm", fixations=12, seed=0)  # (12, 2) of x, y
quality = sg.local_brisque(left)  # a score for each 16 x 16 patch
observer = sg.FittedObserver(left)
anywhere, next_one = observer.density(), observer.density(history=path[:3])  # grids that sum to 1
left, right = sg.read_stereo("pond.mpo")
picture = sg.read_image("photo.jpg")
model = sg.load_model("results/discomfort/models/sgm.reliable.json")
print(model.name, model.label_note)
