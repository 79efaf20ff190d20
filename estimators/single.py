"""The logarithm and the exponential in single precision. Unlike the C library's, they run in vectors."""

import math

import numpy as np

from estimators.jit import borrowing

Single = np.float32
ZERO, HALF, ONE, TWO = Single(0), Single(0.5), Single(1), Single(2)
_ROOT_OF_HALF = Single(math.sqrt(0.5)).view(np.int32)
_LN_2, _LOWEST, _ROUNDER = Single(math.log(2)), Single(-60), Single(1.5 * 2**23)
_MANTISSA = np.int32(23)


@borrowing
def log(value: np.float32) -> np.float32:
    """Of a positive number, within 2e-7 and a rounding, by the series of artanh."""
    bits = Single(value).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_OF_HALF) >> _MANTISSA)
    rest = np.int32(bits - (exponent << _MANTISSA)).view(np.float32)
    ratio = (rest - ONE) / (rest + ONE)
    square = ratio * ratio
    return (
        ratio * (TWO + square * (Single(2 / 3) + square * (Single(2 / 5) + square * Single(2 / 7))))
        + Single(exponent) * _LN_2
    )


@borrowing
def exp(value: np.float32) -> np.float32:
    """Of a number up to 0, within 1e-5 of itself. Below -60 it is level, since denormal numbers are slow."""
    value = value if value > _LOWEST else _LOWEST
    rounded = Single(value * (ONE / _LN_2) + _ROUNDER)
    rest = value - (rounded - _ROUNDER) * _LN_2
    series = ONE + rest * (
        ONE + rest * (HALF + rest * (Single(1 / 6) + rest * (Single(1 / 24) + rest * Single(1 / 120))))
    )
    return np.int32(Single(series).view(np.int32) + (rounded.view(np.int32) << _MANTISSA)).view(np.float32)
