"""The plan, jobs, tables and figures of the fixation study."""
