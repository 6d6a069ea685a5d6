import stereogaze as sg
from skimage import data

image = data.astronaut()
path = sg.simulate_scanpath(image, "elm", fixations=12, seed=0)  # (12, 2) of x, y
scores = sg.local_brisque(image)  # one for each 16 x 16 patch
observer = sg.FittedObserver(image)
everywhere = observer.density()  # a grid over the image that sums to 1
following = observer.density([[256, 256], [225, 120]])  # the next fixation, after these two
