"""The one query path. A caller's grant is applied here, in `within`, and nowhere else."""
