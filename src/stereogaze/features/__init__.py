"""Features of a stereo pair and its disparity map."""
