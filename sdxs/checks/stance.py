from sdxs.checks.base import Scene
from sdxs.checks.text import Turn
from sdxs.protocol.reading import Stance


def read_stance(turn: Turn, scene: Scene) -> Stance:
    return Stance()
