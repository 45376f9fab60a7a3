pack: nhwc
version: 1.0.0
description: Makes a channels-first model compute with its channels last. Inputs and outputs keep their layout.
# Each rule puts one op between two Transposes, and the imported rules cancel those that meet.
imports:
  - transposes
rules:
  - id: convolution
    description: A filter has the same layout either way, so only the image and the attributes change.
    numerics: rounding
    match: |
      y = Conv2D|DepthwiseConv2dNative(x, w, data_format='NCHW', strides=strides, dilations=dilations,
                                       explicit_paddings=pads)
    replace: |
      last = [0, 2, 3, 1]
      c = y.op(Transpose(x, last), w, data_format='NHWC', strides=take(strides, last),
               dilations=take(dilations, last), explicit_paddings=pads[:2] + pads[4:] + pads[2:4], **y.attrs)
      y = Transpose(c, [0, 3, 1, 2])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 5])
          w = random([2, 2, 2, 3])
          y = Conv2D(a, w, data_format='NCHW', strides=[1, 1, 2, 1], padding='EXPLICIT',
                     explicit_paddings=[0, 0, 0, 0, 1, 0, 2, 1])
        expect: |
          c = Conv2D(Transpose(a, [0, 2, 3, 1]), w, strides=[1, 2, 1, 1], padding='EXPLICIT',
                     explicit_paddings=[0, 0, 1, 0, 2, 1, 0, 0])
          y = Transpose(c, [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          y = Conv2D(a, random([1, 1, 2, 2]), strides=[1, 1, 1, 1], padding='SAME')
        expect: unchanged

  - id: convolution-3d
    description: The same in three dimensions.
    numerics: rounding
    match: y = Conv3D(x, w, data_format='NCDHW', strides=strides, dilations=dilations)
    replace: |
      last = [0, 2, 3, 4, 1]
      c = Conv3D(Transpose(x, last), w, data_format='NDHWC', strides=take(strides, last),
                 dilations=take(dilations, last), **y.attrs)
      y = Transpose(c, [0, 4, 1, 2, 3])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 3, 2, 2])
          w = random([2, 1, 1, 2, 1])
          y = Conv3D(a, w, data_format='NCDHW', strides=[1, 1, 2, 1, 1], padding='SAME')
        expect: |
          c = Conv3D(Transpose(a, [0, 2, 3, 4, 1]), w, strides=[1, 2, 1, 1, 1], padding='SAME')
          y = Transpose(c, [0, 4, 1, 2, 3])

  - id: transposed-convolution
    description: The shape of the result is reordered too, unless it gives only the height and the width.
    numerics: rounding
    match: |
      y = Conv2DBackpropInput|DepthwiseConv2dNativeBackpropInput(shape, w, x, data_format='NCHW', strides=strides,
                                                                 dilations=dilations, explicit_paddings=pads)
    where: len(shape) in [2, 4]
    replace: |
      last = [0, 2, 3, 1]
      c = y.op(GatherV2(shape, last, 0) if len(shape) == 4 else shape, w, Transpose(x, last), data_format='NHWC',
               strides=take(strides, last), dilations=take(dilations, last),
               explicit_paddings=pads[:2] + pads[4:] + pads[2:4], **y.attrs)
      y = Transpose(c, [0, 3, 1, 2])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          w = random([2, 2, 5, 2])
          y = Conv2DBackpropInput([1, 5, 4, 3], w, a, data_format='NCHW', strides=[1, 1, 2, 1], padding='SAME')
        expect: |
          c = Conv2DBackpropInput([1, 4, 3, 5], w, Transpose(a, [0, 2, 3, 1]), strides=[1, 2, 1, 1], padding='SAME')
          y = Transpose(c, [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          shape = Placeholder(dtype=int32, shape=[?])
          y = Conv2DBackpropInput(shape, random([1, 1, 2, 2]), a, data_format='NCHW', strides=[1, 1, 1, 1],
                                  padding='SAME')
        expect: unchanged

  - id: transposed-convolution-3d
    description: The same in three dimensions.
    numerics: rounding
    match: y = Conv3DBackpropInputV2(shape, w, x, data_format='NCDHW', strides=strides, dilations=dilations)
    replace: |
      last = [0, 2, 3, 4, 1]
      c = Conv3DBackpropInputV2(GatherV2(shape, last, 0), w, Transpose(x, last), data_format='NDHWC',
                                strides=take(strides, last), dilations=take(dilations, last), **y.attrs)
      y = Transpose(c, [0, 4, 1, 2, 3])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1, 2])
          w = random([2, 1, 1, 3, 2])
          y = Conv3DBackpropInputV2([1, 3, 4, 1, 2], w, a, data_format='NCDHW', strides=[1, 1, 2, 1, 1],
                                    padding='SAME')
        expect: |
          c = Conv3DBackpropInputV2([1, 4, 1, 2, 3], w, Transpose(a, [0, 2, 3, 4, 1]), strides=[1, 2, 1, 1, 1],
                                    padding='SAME')
          y = Transpose(c, [0, 4, 1, 2, 3])

  - id: reorder-packed-shape
    description: TensorFlow can infer a transposed convolution's shape from a Pack, but not through a GatherV2.
    shared: allow
    match: y = GatherV2(Pack(sizes...), const order, 0, batch_dims=0)
    where: is_integer(y) and y.rank == 1 and order.rank == 1 and sorted(order) == range(len(sizes))
    replace: y = Pack(take(sizes, order))
    tests:
      - given: |
          n = Placeholder(dtype=int32, shape=[])
          y = GatherV2(Pack([n, 3, 8]), [0, 2, 1], 0)
        expect: y = Pack([n, 8, 3])
      - given: |
          n = Placeholder(dtype=int32, shape=[2])
          y = GatherV2(Pack([n, -n], axis=1), [1, 0], 0)
        expect: unchanged

  - id: pool
    description: The window and the strides follow the axes.
    numerics: rounding
    match: y = AvgPool|MaxPool|AvgPool3D|MaxPool3D(x, data_format=layout, ksize=window, strides=strides)
    where: layout in ['NCHW', 'NCDHW']
    replace: |
      last = [0] + range(len(layout))[2:] + [1]
      pads = fill_unknown(y.attrs.explicit_paddings, [])
      image = Transpose(x, last)
      pooled = (MaxPool(image, data_format='NHWC', ksize=take(window, last), strides=take(strides, last),
                        explicit_paddings=pads[:2] + pads[4:] + pads[2:4], **y.attrs)
                if len(pads) > 0 else
                y.op(image, data_format='N' + layout[2:] + 'C', ksize=take(window, last),
                     strides=take(strides, last), **y.attrs))
      y = Transpose(pooled, InvertPermutation(last))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 3])
          y = MaxPool(a, data_format='NCHW', ksize=[1, 1, 2, 3], strides=[1, 1, 2, 1], padding='EXPLICIT',
                      explicit_paddings=[0, 0, 0, 0, 1, 0, 2, 1])
        expect: |
          pooled = MaxPool(Transpose(a, [0, 2, 3, 1]), ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding='EXPLICIT',
                           explicit_paddings=[0, 0, 1, 0, 2, 1, 0, 0])
          y = Transpose(pooled, [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2, 3])
          y = AvgPool3D(a, data_format='NCDHW', ksize=[1, 1, 1, 2, 3], strides=[1, 1, 2, 1, 1], padding='SAME')
        expect: |
          pooled = AvgPool3D(Transpose(a, [0, 2, 3, 4, 1]), ksize=[1, 1, 2, 3, 1], strides=[1, 2, 1, 1, 1],
                             padding='SAME')
          y = Transpose(pooled, [0, 4, 1, 2, 3])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          y = AvgPool(a, ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding='SAME')
        expect: unchanged

  - id: pool-by-inputs
    description: The same, where the window and the strides are tensors.
    match: y = MaxPoolV2(x, window, strides, data_format='NCHW')
    replace: |
      last = [0, 2, 3, 1]
      pooled = MaxPoolV2(Transpose(x, last), GatherV2(window, last, 0), GatherV2(strides, last, 0),
                         data_format='NHWC', **y.attrs)
      y = Transpose(pooled, [0, 3, 1, 2])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 3])
          y = MaxPoolV2(a, [1, 1, 2, 3], [1, 1, 2, 1], data_format='NCHW', padding='SAME')
        expect: |
          y = Transpose(MaxPoolV2(Transpose(a, [0, 2, 3, 1]), [1, 2, 3, 1], [1, 2, 1, 1], padding='SAME'), [0, 3, 1, 2])

  - id: channelwise
    description: These ops need only be told where the channels are.
    numerics: rounding
    match: |
      y = BiasAdd|FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3|DepthToSpace|SpaceToDepth(x, rest...,
                                                                                             data_format=layout)
    # A BiasAdd says NCHW for any rank.
    where: layout in ['NCHW', 'NCDHW'] and (y.op != 'BiasAdd' or x.rank >= 2)
    replace: |
      last = [0] + range(x.rank if y.op == 'BiasAdd' else len(layout))[2:] + [1]
      n = y.op(Transpose(x, last), rest..., data_format='N' + layout[2:] + 'C', **y.attrs)
      y = [Transpose(n:0, InvertPermutation(last))] + outputs(n)[1:]
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = BiasAdd(a, [1.0, 2.0], data_format='NCHW')
        expect: y = Transpose(BiasAdd(Transpose(a, [0, 2, 1]), [1.0, 2.0]), [0, 2, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 3, 2])
          v = Const(value=[1.0, 2.0], dtype=float32)
          y = FusedBatchNormV3(a, v, v, v, v, is_training=false, data_format='NCHW')
        expect: |
          y = Transpose(FusedBatchNormV3(Transpose(a, [0, 2, 3, 1]), v, v, v, v, is_training=false), [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 8, 1, 3])
          y = DepthToSpace(a, block_size=2, data_format='NCHW')
        expect: y = Transpose(DepthToSpace(Transpose(a, [0, 2, 3, 1]), block_size=2), [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32)
          y = BiasAdd(a, [1.0, 2.0], data_format='NCHW')
        expect: unchanged

checks:
  - id: no-channels-first
    forbid: n = _(...)
    where: "'data_format' in n.attrs and matches(str(n.attrs.data_format), '^NC|CHANNELS_FIRST')"
    message: No rule could put this op's channels last. Add one, or disable this check to keep the op as it is.
    tests:
      - given: y = BiasAdd(Placeholder(dtype=float32), [1.0, 2.0], data_format='NCHW')
        expect: fails
        nodes: [y]
      - given: y = BiasAdd(Placeholder(dtype=float32), [1.0, 2.0], data_format='NHWC')
        expect: passes
