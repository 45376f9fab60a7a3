import numpy as np
from conformance import Case

from .draw import close

STATE_PORTS = [1, 6]


def lstm_operands(draw, dtype, steps):
    batch, width, units = draw.integers(1, 5, 3)
    shapes = [[*steps, batch, width], [batch, units], [batch, units], [width + units, 4 * units]]
    return [draw.array(dtype, shape, -1, 1) for shape in [*shapes, [units], [units], [units], [4 * units]]]


def lstms(draw):
    for dtype in [np.float32] * 10 + [np.float16] * 3:
        attrs = {"cell_clip": draw.choice([-1.0, 0.0, 0.25]), "use_peephole": draw.flag(), **close(dtype, 8)}
        biased = {"forget_bias": draw.choice([0.0, 1.0]), **attrs}
        yield Case("LSTMBlockCell", lstm_operands(draw, dtype, []), **biased)
        for steps in 4, draw.integer(1, 3):
            inputs = [np.int64(steps), *lstm_operands(draw, dtype, [4])]
            ports = None if steps == 4 else STATE_PORTS
            yield Case("BlockLSTM", inputs, ports=ports, **biased)
            yield Case("BlockLSTMV2", inputs, ports=ports, **attrs)
    for slot in 1, 2, 3, 7:
        inputs = lstm_operands(draw, np.float32, [])
        inputs[slot] = np.concatenate([inputs[slot]] * 2)
        yield Case("LSTMBlockCell", inputs, invalid=True)


def grus(draw):
    for _ in range(10):
        batch, width, units = draw.integers(1, 5, 3)
        shapes = [[batch, width], [batch, units], [width + units, 2 * units], [width + units, units]]
        inputs = [draw.array(np.float32, shape, -1, 1) for shape in [*shapes, [2 * units], [units]]]
        yield Case("GRUBlockCell", inputs, **close(np.float32, 8))
    for slot in range(len(inputs)):
        doubled = [np.concatenate([x] * 2) if i == slot else x for i, x in enumerate(inputs)]
        yield Case("GRUBlockCell", doubled, invalid=True)


def greedy_decoders(draw):
    for dtype in [np.float32, np.float64] * 10:
        steps, batch, classes = draw.integers(1, 6, 3)
        scores = draw.choice([draw.whole, draw.array])(dtype, [steps, batch, classes])
        if draw.flag():
            scores = draw.spiked(scores)
        lengths = draw.array(np.int32, [batch], -1, steps)
        blank = draw.integer(-classes, classes - 1)
        yield Case("CTCGreedyDecoder", [scores, lengths], merge_repeated=draw.flag(), blank_index=blank)
    full = np.full(batch, steps, np.int32)
    yield Case("CTCGreedyDecoder", [scores, full + 1], invalid=True)
    yield Case("CTCGreedyDecoder", [scores, full[1:]], invalid=True)
    yield Case("CTCGreedyDecoder", [scores, full], blank_index=classes, invalid=True)


FAMILIES = [lstms, grus, greedy_decoders]
