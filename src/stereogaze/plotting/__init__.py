"""The figure style, table rendering, and plots of scanpaths and comfort."""
