"""The plan, jobs, tables and figures of the discomfort study."""
