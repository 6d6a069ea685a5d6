"""The posterior over the next fixation that the fitted and the neural observer share."""
