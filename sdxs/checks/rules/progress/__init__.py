"""PROGRESS: whether the work moves on, and whether it is finished when it is called so."""
