import math

import numpy as np
import tensorflow as tf
from conformance import Case

from .draw import PART_TYPES, close

# Among them primes, small and large, and their multiples.
LENGTHS = [1, 2, 3, 8, 15, 31, 37, 74, 256, 400, 1009]
AXES = {"FFT": 1, "FFT2D": 2, "FFT3D": 3}


def transform_cases(draw, name, lengths, dtype):
    part, batch = PART_TYPES[dtype], draw.shape(0, 2)
    tolerance = close(dtype, 4 * math.sqrt(math.prod(lengths)))
    yield Case(name, [draw.array(dtype, batch + lengths)], **tolerance)
    yield Case("I" + name, [draw.array(dtype, batch + lengths)], **close(dtype, 2))

    def longer(dims):
        return batch + [dim + draw.choice([0, 0, 2]) for dim in dims]

    halved = [*lengths[:-1], lengths[-1] // 2 + 1]
    signal, spectrum = draw.array(part, longer(lengths)), draw.array(dtype, longer(halved))
    yield Case("R" + name, [signal, np.int32(lengths)], Tcomplex=tf.as_dtype(dtype), **tolerance)
    yield Case("IR" + name, [spectrum, np.int32(lengths)], Treal=tf.as_dtype(part), **close(dtype, 2))


def transforms(draw):
    for dtype in PART_TYPES:
        for name, axes in AXES.items():
            for length in LENGTHS:
                lengths = draw.rng.permutation([length, *draw.integers(1, 6, axes - 1)]).tolist()
                yield from transform_cases(draw, name, lengths, dtype)
    # A prime for which the plain sum would take minutes.
    yield Case("IFFT", [draw.array(np.complex128, [200003])], **close(np.complex128))


def refused_transforms(draw):
    x, z = draw.array(np.float32, [2, 6]), draw.array(np.complex64, [2, 3])
    for op, given in ("RFFT", x), ("IRFFT", z):
        for lengths in [7], [-1], [2, 2], 4:
            yield Case(op, [given, np.int32(lengths)], invalid=True)
        yield Case(op + "3D", [given, np.int32([1, 1, 1])], invalid=True)
    yield Case("FFT3D", [z], invalid=True)
    yield Case("RFFT", [x, np.int32([4])], Tcomplex=tf.complex128, invalid=True)


def spectrograms(draw):
    for window in [2, 3, 16, 100, 480, 640] * 3:
        audio = draw.array(np.float32, [draw.integer(0, 4 * window), draw.integer(1, 2)], -1, 1)
        attrs = {
            "window_size": window,
            "stride": draw.integer(1, 2 * window),
            "magnitude_squared": draw.flag(),
        }
        yield Case("AudioSpectrogram", [audio], **attrs, **close(np.float32))
    yield Case("AudioSpectrogram", [audio[:, 0]], **attrs, invalid=True)
    yield Case("AudioSpectrogram", [audio], window_size=1, stride=1, invalid=True)


def cepstra(draw):
    for bins in [2, 9, 129, 257, 513] * 4:
        powers = draw.array(np.float32, [draw.integer(1, 2), draw.integer(0, 3), bins], 0, 50)
        powers[:, :1] *= draw.flag()  # Silence meets the floor of the logarithm.
        filters, rate = draw.choice([1, 10, 40]), np.int32(draw.choice([8000, 16000, 44100]))
        attrs = {
            "filterbank_channel_count": filters,
            "dct_coefficient_count": draw.integer(1, filters),
            "lower_frequency_limit": draw.choice([0.0, 20.0, 300.0]),
            "upper_frequency_limit": draw.choice([3400.0, 4000.0]),
        }
        yield Case("Mfcc", [powers, rate], **attrs, **close(np.float32))
    powers = draw.array(np.float32, [1, 2, 65], 0, 50)
    yield Case("Mfcc", [powers, np.int32(0)], invalid=True)
    yield Case("Mfcc", [powers[0], rate], invalid=True)
    yield Case("Mfcc", [powers[..., :1], rate], invalid=True)
    yield Case("Mfcc", [powers, rate], dct_coefficient_count=41, invalid=True)
    yield Case("Mfcc", [powers, rate], lower_frequency_limit=5000.0, invalid=True)


FAMILIES = [transforms, refused_transforms, spectrograms, cepstra]
