"""The built-in data set: rendered scenes with model-labelled scores."""
