"""A user's compiled draws are NumPy's: the same numbers, the same words used, the same refusals."""

import inspect
import math
from itertools import product

import numpy as np
import pytest

from tftrun import compiled
from tftrun.engine.jit import draws
from tftrun.engine.jit.kernel import kernel
from tftrun.engine.jit.memory import MemoryImage

VALUES = {
    float: [-1.0, 0.0, 0.002, 0.4, 1.0, 37.5],
    int: [-2, 0, 1, 7, 300],
    int | None: [None, 0, 8, 2**32],
    bool: [False, True],
}


def stream():
    return np.random.Generator(np.random.SFC64(5))


def outcome(draw, rng, *args, **kwargs):
    """Some draws, and then the stream's next number. None if the arguments are refused."""
    try:
        return [*(draw(rng, *args, **kwargs) for _ in range(12)), rng.random()]
    except ValueError:
        return None


@pytest.mark.parametrize("draw", draws.ELEMENTWISE, ids=lambda draw: draw.__name__)
def test_each_distribution_is_numpys(draw):
    """As Python, since compiling them all would be slow."""
    _, *parameters = inspect.signature(draw).parameters.values()
    numpys = getattr(np.random.Generator, draw.__name__)
    required = {each.name: 1 for each in parameters if each.default is each.empty}
    names = [each.name for each in parameters]
    grid = product(*(VALUES[each.annotation] for each in parameters))
    for arguments in [required, *(dict(zip(names, values, strict=True)) for values in grid)]:
        with np.errstate(all="ignore"):
            expected = outcome(numpys, stream(), **arguments)
            if expected is None:
                assert outcome(draw, stream(), **arguments) is None, arguments
            elif all(map(math.isfinite, expected)):  # where Python would raise, a kernel does not
                assert outcome(draw, stream(), **arguments) == pytest.approx(expected), arguments


@compiled
class Drawer:
    """A kernel's root, which writes down what it draws."""

    def __init__(self, p=(0.2, 0.7, 0.1), scale=1.0, count=3, size=2):
        self.rng = stream()
        self.p, self.scale, self.count, self.size = np.array(p), scale, count, size
        self.column = np.array([[0.5], [2.0]])
        self.drawn, self.used = np.zeros(4000), 0

    def start(self, run):
        pass

    def play(self, slot, first, steps):
        rng, p = self.rng, self.p
        for _ in range(steps):
            self.note(rng.normal(scale=self.scale, loc=p))
            self.note(rng.normal(p, self.column).ravel())
            self.note(rng.normal(p[::-1], size=(2, self.count)).ravel())
            self.note(rng.choice(3, p=p) + rng.choice(p) + rng.integers(5) * p)
            self.note(rng.choice(3, self.size, False, p) + 0.0)
            self.note(rng.choice(3, 4, True, p) + 0.0)
            self.note(rng.choice(9, 4, False) + 0.0)
            self.note(rng.permutation(5) + 0.0)
            self.note(rng.dirichlet(p))
            self.note(rng.dirichlet(p / 20))

    def note(self, values):
        for value in values:
            self.drawn[self.used] = value
            self.used += 1


def play_compiled(drawer):
    image = MemoryImage(drawer)
    kernel(image.layout)(image.address, image.snapshot, 0, 1, 1, 100)


def test_compiled_draws_with_arrays_are_numpys():
    fast, slow = Drawer(), Drawer()
    play_compiled(fast)
    slow.play(0, 1, 100)
    assert slow.used == 3900
    assert fast.drawn == pytest.approx(slow.drawn, rel=1e-12, abs=0)
    assert fast.rng.random() == slow.rng.random()


@pytest.mark.parametrize(
    "invalid",
    [
        {"p": (0.2, 0.7, 0.2)},
        {"p": (1.2, -0.3, 0.1)},
        {"p": (0.2, math.nan, 0.1)},
        {"p": (1.0, 0.0, 0.0)},
        {"scale": -1.0},
        {"count": 4},
        {"size": 4},
    ],
)
def test_compiled_draws_refuse_what_numpy_does(invalid):
    with pytest.raises(ValueError):
        Drawer(**invalid).play(0, 1, 1)
    with pytest.raises(ValueError):
        play_compiled(Drawer(**invalid))
