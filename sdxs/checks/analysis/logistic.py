"""Applies the weights of a fitted logistic model."""

import math
from itertools import repeat
from operator import mul


def chance(features: dict[str, float], weights: dict[str, float]) -> float:
    """A feature that has no weight counts for nothing."""
    score = weights["bias"] + sum(map(mul, map(weights.get, features, repeat(0.0)), features.values()))
    return 1 / (1 + math.exp(-max(score, -50)))
