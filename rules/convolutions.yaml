pack: convolutions
version: 1.1.0
description: Moves padding and dilation into the convolution itself.
rules:
  # Not for depthwise convolutions: TensorFlow with oneDNN aborts on one with explicit padding and a bias.
  - id: fold-padding-into-conv
    description: Conv2D can pad its input with zeros itself.
    numerics: rounding
    match: y = Conv2D(Pad(x, const pads), w, padding='VALID', data_format='NHWC')
    where:
      - is_floating(x) and x.rank == 4 and pads[0] == [0, 0] and pads[3] == [0, 0] and x.shape[3] == w.shape[2]
      # Without oneDNN, TensorFlow aborts where explicit padding makes an output of an empty image.
      - (sum(pads[1]) < w.shape[0] or x.shape[1] > 0) and (sum(pads[2]) < w.shape[1] or x.shape[2] > 0)
    replace: y = Conv2D(x, w, padding='EXPLICIT', explicit_paddings=flat(pads), **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 5, 2])
          w = random([3, 3, 2, 4])
          y = Conv2D(Pad(a, [[0, 0], [1, 2], [0, 1], [0, 0]]), w, strides=[1, 2, 2, 1], padding='VALID')
        expect: |
          y = Conv2D(a, w, strides=[1, 2, 2, 1], padding='EXPLICIT', explicit_paddings=[0, 0, 1, 2, 0, 1, 0, 0])
      - description: The image may be empty, and the padding alone is as large as the kernel.
        given: |
          a = Placeholder(dtype=float32, shape=[1, ?, 5, 2])
          padded = Pad(a, [[0, 0], [2, 1], [0, 0], [0, 0]])
          y = Conv2D(padded, random([3, 3, 2, 4]), strides=[1, 1, 1, 1], padding='VALID')
        expect: unchanged
      - description: The padding adds a channel.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 5, 1])
          padded = Pad(a, [[0, 0], [1, 1], [1, 1], [0, 1]])
          y = Conv2D(padded, random([3, 3, 2, 4]), strides=[1, 1, 1, 1], padding='VALID')
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 6, 6, 2])
          padded = Pad(a, [[0, 0], [0, 1], [0, 1], [0, 0]])
          y = DepthwiseConv2dNative(padded, random([3, 3, 2, 2]), strides=[1, 2, 2, 1], padding='VALID')
        expect: unchanged

  - id: pad-depthwise-conv-as-same
    description: Zeros that bring each dimension to just what the kernel needs, the odd one last, are SAME padding.
    numerics: rounding
    match: |
      y = DepthwiseConv2dNative(Pad(x, const pads), w, padding='VALID', data_format='NHWC',
                                strides=[1, down, across, 1], dilations=[1, 1, 1, 1])
    where:
      - pads[0] == [0, 0] and pads[3] == [0, 0] and down > 0 and across > 0
      - sum(pads[1]) == w.shape[0] - 1 - (x.shape[1] - 1) % down and pads[1][0] == sum(pads[1]) // 2
      - sum(pads[2]) == w.shape[1] - 1 - (x.shape[2] - 1) % across and pads[2][0] == sum(pads[2]) // 2
    replace: y = DepthwiseConv2dNative(x, w, padding='SAME', **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 6, 7, 2])
          w = random([3, 3, 2, 2])
          padded = Pad(a, [[0, 0], [0, 1], [1, 1], [0, 0]])
          y = DepthwiseConv2dNative(padded, w, strides=[1, 2, 2, 1], padding='VALID')
        expect: y = DepthwiseConv2dNative(a, w, strides=[1, 2, 2, 1], padding='SAME')
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 6, 6, 2])
          padded = Pad(a, [[0, 0], [1, 0], [1, 0], [0, 0]])
          y = DepthwiseConv2dNative(padded, random([3, 3, 2, 2]), strides=[1, 2, 2, 1], padding='VALID')
        expect: unchanged

  # Not for depthwise convolutions, whose CPU kernel in TensorFlow has no dilation.
  - id: fold-dilation-into-conv
    description: Spreading the input over the batch, convolving and gathering again is a dilated convolution.
    numerics: rounding
    match: |
      c = Conv2D(SpaceToBatchND(x, const block, const pads), w, padding='VALID', data_format='NHWC',
                 strides=[1, 1, 1, 1], dilations=[1, 1, 1, 1])
      y = BatchToSpaceND(c, const same_block, const crops)
    where:
      - is_floating(x) and x.rank == 4 and x.shape[3] == w.shape[2]
      - len(block) == 2 and block.value == same_block.value and all(pads >= crops)
    replace: |
      y = Conv2D(x, w, dilations=[1] + block.value + [1], padding='EXPLICIT',
                 explicit_paddings=[0, 0] + flat(pads - crops) + [0, 0], **c.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 5, 2])
          w = random([3, 3, 2, 4])
          c = Conv2D(SpaceToBatchND(a, [2, 2], [[2, 3], [2, 3]]), w, strides=[1, 1, 1, 1], padding='VALID')
          y = BatchToSpaceND(c, [2, 2], [[0, 1], [0, 1]])
        expect: |
          y = Conv2D(a, w, strides=[1, 1, 1, 1], dilations=[1, 2, 2, 1], padding='EXPLICIT',
                     explicit_paddings=[0, 0, 2, 2, 2, 2, 0, 0])
      - description: The crop takes more than was padded.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 8, 8, 2])
          spread = SpaceToBatchND(a, [2, 2], [[0, 0], [0, 0]])
          c = Conv2D(spread, random([3, 3, 2, 4]), strides=[1, 1, 1, 1], padding='VALID')
          y = BatchToSpaceND(c, [2, 2], [[1, 0], [0, 0]])
        expect: unchanged
