"""Display-independent measurements of the defects of a stereo pair."""
