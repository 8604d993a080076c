"""Open sizes must give what plain integers give, for every input that meets their conditions."""

import operator
import random

import numpy as np
import pytest

from caffe.core.sizes import FixedSizeError, Formulas, larger, length, sliced, smaller

ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.mul, operator.floordiv, operator.mod]
COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt]


def random_program(seed, *sizes):
    """It takes the same steps whatever the sizes are, but for the branches."""
    draw, values = random.Random(seed), list(sizes)
    for _ in range(12):
        a, b = draw.choice(values), draw.choice([*values, draw.randint(-4, 8)])
        operation = draw.choice([*ARITHMETIC, smaller, larger, draw.choice(COMPARISONS)])
        if operation in (operator.floordiv, operator.mod):
            b = larger(b, 1)
        a, b = draw.choice([(a, b), (b, a)]) if operation not in ARITHMETIC[-2:] else (a, b)
        result = operation(a, b)
        values.append((a if result else b + 1) if operation in COMPARISONS else result)
    return tuple(values)


def test_recorded_arithmetic_gives_what_integers_give_wherever_its_conditions_hold():
    draw, served = random.Random(0), 0
    for seed in range(400):
        formulas, sizes = Formulas(), [draw.randint(1, 30) for _ in range(3)]
        evaluate = formulas.function([random_program(seed, *map(formulas.open, sizes))])

        assert evaluate(*sizes) == (random_program(seed, *sizes),)
        for other in ([draw.randint(1, 30) for _ in range(3)] for _ in range(10)):
            found = evaluate(*other)
            assert found is None or found == (random_program(seed, *other),)
            served += found is not None
    assert served > 2000


def test_sizes_that_are_always_equal_need_no_condition():
    formulas = Formulas()
    batch, height, width = map(formulas.open, (2, 9, 14))

    assert (height + 2 - 3) // 1 + 1 == height
    assert -(-height // 2) == (height + 2 - 3) // 2 + 1
    assert batch * 16 * height * width == width * (height * batch * 4) * 4
    assert not formulas.conditions


def test_a_comparison_turns_away_the_sizes_that_would_answer_otherwise():
    formulas = Formulas()
    height = formulas.open(9)

    assert height > 5 and height % 2

    evaluate = formulas.function([height * 3])
    assert [evaluate(size) for size in (5, 7, 8, 11)] == [None, (21,), None, (33,)]


@pytest.mark.parametrize(("start", "stop"), [(0, None), (2, 5), (-3, None), (1, -2), (7, 3), (-20, 20)])
def test_a_slice_of_an_open_size_is_as_long_as_pythons(start, stop):
    formulas = Formulas()
    evaluate = formulas.function([length(sliced(formulas.open(9), start, stop))])

    assert [evaluate(n) for n in range(12)] == [(len(range(n)[start:stop]),) for n in range(12)]


@pytest.mark.parametrize(
    "use",
    [range, float, int, hash, np.zeros, np.array, lambda n: 1 / n, lambda n: n * 0.5, lambda n: [0] * n],
)
def test_a_use_that_cannot_be_recorded_is_refused(use):
    with pytest.raises(FixedSizeError):
        use(Formulas().open(4))
