"""The observer that is fitted to human fixations on engineered image cues."""
