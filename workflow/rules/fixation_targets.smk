rule people:
    """The scores against recorded eye movements, and nothing else."""
    input:
        get_people_files,
