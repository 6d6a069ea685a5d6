"""Reading recorded fixations: `reader.read_recordings` is the entry point."""
