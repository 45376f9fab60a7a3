"""WAV files."""

import struct

import numpy as np
from conformance import Case

from .draws import cases_of


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content


def wav_file(draw):
    channels, rate = draw.integer(1, 3), draw.pick([8000, 44100])
    samples = draw.array([draw.integer(0, 9), channels], np.int16, spread=32767)
    layout = struct.pack("<HHIIHH", 1, channels, rate, 2 * channels * rate, 2 * channels, 16)
    chunks = [
        chunk(b"JUNK", b"abcd") * draw.flag(0.2),
        chunk(b"fmt ", layout + b"\0\0" * draw.flag(0.2)),
        chunk(b"LIST", b"xyz") * draw.flag(0.2),
        chunk(b"data", samples.tobytes()),
        chunk(b"id3 ", b"xy") * draw.flag(0.2),
    ]
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks))


@cases_of("DecodeWav", count=150)
def decode_wav(op, draw):
    contents = bytearray(wav_file(draw))
    attrs = {"desired_channels": draw.pick([-1, 0, 1, 4]), "desired_samples": draw.pick([-1, 0, 3, 12])}
    if draw.flag(0.3):
        return Case(op, [bytes(contents)], **attrs)
    place = draw.integer(0, len(contents) - 1)
    contents[place] ^= 1 << draw.integer(0, 7)
    return Case(op, [bytes(contents[:place] if draw.flag(0.2) else contents)], invalid=None, **attrs)


@cases_of("EncodeWav")
def encode_wav(op, draw):
    # In halves of a level, so that ties occur, and beyond full scale.
    audio = draw.array([draw.size(), draw.size(0)], np.float32, spread=80000) / np.float32(65536)
    return Case(op, [audio, np.int32(draw.pick([1, 16000]))])
