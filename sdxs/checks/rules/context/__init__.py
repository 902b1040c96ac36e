"""CONTEXT: whether an answer keeps to the figures, budgets and records that were established."""
