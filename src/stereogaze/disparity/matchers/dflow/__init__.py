"""Classic+NL optical flow, on float32 planes padded to a multiple of the vector width."""
