pack: plain-ops
version: 1.0.0
description: Spells ops that many runtimes lack with ops that most have. The target packs each take the rules that they need.
params:
  resizes_by_scale: false  # The runtime turns a size into a factor, whose rounding can lose a row or a column.
  misplaces_ties: false  # The runtime may take the other neighbour where a pixel lies just between two.
rules:
  - id: einsum-as-product
    description: >-
      Each label of two operands is a batch, a row, a column, or summed over. With the labels in that order, the Einsum
      is a product of matrices.
    numerics: rounding
    match: y = Einsum([a, b], equation=equation)
    where:
      - is_known([a.rank, b.rank]) and matches(equation, '^[a-zA-Z.]*,[a-zA-Z.]*->[a-zA-Z.]*$')
      # A label that is repeated in one term stands for a diagonal.
      - |
        all(len(unique([term[i:i + 1] for i in range(len(term))])) == len(term)
            for term in [substitute(substitute(equation, '\.', ''), '(.*),(.*)->(.*)', part) for part in ['\1', '\2', '\3']])
    replace: |
      terms = [substitute(equation, '(.*),(.*)->(.*)', part) for part in ['\1', '\2', '\3']]
      # Digits label the dimensions of an ellipsis, from the right as they broadcast.
      spans = [rank + 3 - len(term) if '...' in term else 0 for term, rank in zip(terms[:2], [a.rank, b.rank])]
      spelt = [substitute(term, '\.\.\.', '9876543210'[10 - span:]) for term, span in zip(terms, spans + [max(spans)])]
      labels = [[term[i:i + 1] for i in range(len(term))] for term in spelt]
      wanted = labels[2]
      batch = [k for k in wanted if k in labels[0] and k in labels[1]]
      rows = [k for k in wanted if k not in labels[1]]
      columns = [k for k in wanted if k not in labels[0]]
      inner = [k for k in labels[0] if k in labels[1] and k not in wanted]

      lone = [[i for i, k in enumerate(own) if k not in other + wanted] for own, other in [labels[:2], [labels[1], labels[0]]]]
      sides = [Sum(x, axes) if len(axes) > 0 else x for x, axes in zip([a, b], lone)]
      orders = [batch + rows + inner, batch + inner + columns]
      places = [unique_index(own + order)[len(own):] for own, order in zip(labels[:2], orders)]
      moves = [unique_index(sorted(place) + place)[len(place):] for place in places]
      turned = [x if move == sorted(move) else Transpose(x, move) for x, move in zip(sides, moves)]
      sizes = [[x.shape[i] if is_known(x.shape[i]) else GatherV2(Shape(x), i, 0) for i in place] for x, place in zip([a, b], places)]
      n = len(batch)
      matrices = [x if count == 1 and len(size) == n + 2 else
                  Reshape(x, Pack(size[:n] + [Prod(Pack([1] + part), 0) for part in [size[n:n + count], size[n + count:]]]))
                  for x, size, count in zip(turned, sizes, [len(rows), len(inner)])]
      product = MatMul(matrices[0], matrices[1]) if n == 0 else BatchMatMulV2(matrices[0], matrices[1])

      outer = [product.shape[i] if is_known(product.shape[i]) else GatherV2(Shape(product), i, 0) for i in range(n)]
      size = outer + sizes[0][n:n + len(rows)] + sizes[1][n + len(inner):]
      whole = (product if len(rows) == 1 and len(columns) == 1 else
               Reshape(product, Pack(size)) if len(size) > 0 else Squeeze(product))
      back = unique_index(batch + rows + columns + wanted)[len(wanted):]
      y = whole if back == sorted(back) else Transpose(whole, back)
    tests:
      - name: attention scores
        given: |
          k = Placeholder(dtype=float32, shape=[?, 5, 2, 4])
          q = Placeholder(dtype=float32, shape=[?, 3, 2, 4])
          y = Einsum([k, q], equation='aecd,abcd->acbe')
        expect: y = Transpose(BatchMatMulV2(Transpose(k, [0, 2, 1, 3]), Transpose(q, [0, 2, 3, 1])), [0, 1, 3, 2])
      - name: an ellipsis, and labels that merge
        given: |
          x = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Einsum([x, random([4, 2, 5])], equation='...c,cde->...de')
        expect: y = Reshape(MatMul(Reshape(x, [6, 4]), const _), [2, 3, 2, 5])
      - name: a label of one operand is summed first
        given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          b = Placeholder(dtype=float32, shape=[3])
          y = Einsum([a, b], equation='ij,j->')
        expect: y = Squeeze(MatMul(Reshape(Sum(a, [0]), [1, 3]), Reshape(b, [3, 1])))
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 3])
          y = Einsum([a, a], equation='ii,ij->j')
        expect: unchanged

  - id: einsum-as-transpose
    description: With one operand, an Einsum sums over the labels that it drops and reorders the others.
    numerics: rounding
    match: y = Einsum([x], equation=equation)
    where:
      - is_known(x.rank) and matches(equation, '^[a-zA-Z.]*->[a-zA-Z.]*$')
      - |
        all(len(unique([term[i:i + 1] for i in range(len(term))])) == len(term)
            for term in [substitute(substitute(equation, '\.', ''), '(.*)->(.*)', part) for part in ['\1', '\2']])
    replace: |
      terms = [substitute(equation, '(.*)->(.*)', part) for part in ['\1', '\2']]
      span = x.rank + 3 - len(terms[0]) if '...' in terms[0] else 0
      spelt = [substitute(term, '\.\.\.', '9876543210'[10 - span:]) for term in terms]
      labels = [[term[i:i + 1] for i in range(len(term))] for term in spelt]
      dropped = [i for i, k in enumerate(labels[0]) if k not in labels[1]]
      total = Sum(x, dropped) if len(dropped) > 0 else x
      move = unique_index([k for k in labels[0] if k in labels[1]] + labels[1])[len(labels[1]):]
      y = total if move == sorted(move) else Transpose(total, move)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3, 4])
          y = Einsum([a], equation='...ij->j...')
        expect: y = Transpose(Sum(a, [2]), [2, 0, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 3])
          y = Einsum([a], equation='ii->i')
        expect: unchanged

  - id: erfc-by-erf
    description: Erfc is one minus Erf. The error is that of rounding 1, so a result near 0 loses its digits.
    numerics: approximate
    tolerance: 1.0e-4
    match: y = Erfc(x)
    replace: y = 1 - Erf(x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Erfc(a)
        expect: y = 1 - Erf(a)

  - id: use-batch-matmul-v2
    description: BatchMatMulV3 adds only the mixing of types.
    match: y = BatchMatMulV3(a, b, adj_x=adj_x, adj_y=adj_y)
    where: a.dtype == y.dtype and b.dtype == y.dtype
    replace: y = BatchMatMulV2(a, b, adj_x=adj_x, adj_y=adj_y)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = BatchMatMulV3(a, a, Tout=float32, adj_y=true)
        expect: y = BatchMatMulV2(a, a, adj_y=true)
      - given: |
          a = Placeholder(dtype=int8, shape=[2, 3, 3])
          y = BatchMatMulV3(a, a, Tout=int32)
        expect: unchanged

  - id: pad-before-max-pool
    description: A maximum ignores its padding, as it does a border of minus infinity.
    match: y = MaxPool(x, padding='EXPLICIT', explicit_paddings=pads, ksize=ksize, strides=strides, data_format=layout)
    where: is_floating(x)
    numerics: rounding
    replace: y = MaxPool(PadV2(x, Reshape(pads, [4, 2]), -inf), padding='VALID', ksize=ksize, strides=strides, data_format=layout)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4, 4, 2])
          y = MaxPool(a, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding='EXPLICIT', explicit_paddings=[0, 0, 1, 1, 0, 2, 0, 0])
        expect: y = MaxPool(PadV2(a, [[0, 0], [1, 1], [0, 2], [0, 0]], -inf), ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding='VALID')
      - given: y = MaxPool(Placeholder(dtype=float32), ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding='SAME')
        expect: unchanged

  - id: spread-dilated-filter
    description: A dilated filter is a larger one with zeros between its weights. Conv2D keeps its dilation, which most runtimes have.
    numerics: rounding
    match: y = Conv2DBackpropInput|DepthwiseConv2dNative(x, const w, rest..., dilations=[1, down, across, 1], data_format='NHWC')
    where: down * across > 1
    replace: |
      phases = Pad(Reshape(w, [1] + w.shape[:2] + [-1]), [[0, down * across - 1], [0, 0], [0, 0], [0, 0]])
      spread = BatchToSpaceND(phases, [down, across], [[0, down - 1], [0, across - 1]])
      y = y.op(x, Reshape(spread, spread.shape[1:3] + w.shape[2:]), rest..., dilations=[1, 1, 1, 1], **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 1])
          y = Conv2DBackpropInput([1, 4, 4, 1], [[[[1.0]], [[2.0]]]], a, strides=[1, 1, 1, 1], padding='SAME', dilations=[1, 2, 3, 1])
        expect: y = Conv2DBackpropInput([1, 4, 4, 1], [[[[1.0]], [[0.0]], [[0.0]], [[2.0]]]], a, strides=[1, 1, 1, 1], padding='SAME')
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 1])
          y = Conv2DBackpropInput([1, 4, 4, 1], [[[[1.0]], [[2.0]]]], a, strides=[1, 1, 1, 1], padding='SAME')
        expect: unchanged

  - id: count-by-one-hot
    description: Counting ids, as Keras's CategoryEncoding does, is summing their one-hot rows. A negative id no longer fails.
    numerics: rounding
    match: y = DenseBincount(ids, size, weights, binary_output=is_binary)
    where: weights.size == 0 and ids.rank in [1, 2] and size.rank == 0
    replace: |
      depth = Cast(size, DstT=int32) if size.dtype == int64 else size
      rows = OneHot(ids, depth, Const(value=1, dtype=y.dtype), Const(value=0, dtype=y.dtype))
      counts = Sum(rows, ids.rank - 1)
      y = Minimum(counts, 1) if is_binary else counts
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[?, 3])
          y = DenseBincount(Abs(a), 4, Const(value=[], dtype=float32), binary_output=true)
        expect: y = Minimum(Sum(OneHot(Abs(a), 4, 1.0, 0.0), 1), 1.0)
      - given: |
          a = Placeholder(dtype=int32, shape=[2])
          y = DenseBincount(a, 4, [0.5, 2.0])
        expect: unchanged

  - id: pad-before-depthwise
    description: Some runtimes have no explicit padding in a depthwise convolution.
    numerics: rounding
    match: y = DepthwiseConv2dNative(x, w, padding='EXPLICIT', explicit_paddings=pads)
    replace: y = DepthwiseConv2dNative(Pad(x, Reshape(pads, [4, 2])), w, padding='VALID', explicit_paddings=[], **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4, 4, 2])
          w = random([3, 3, 2, 1])
          y = DepthwiseConv2dNative(a, w, strides=[1, 1, 1, 1], padding='EXPLICIT', explicit_paddings=[0, 0, 1, 2, 0, 1, 0, 0])
        expect: y = DepthwiseConv2dNative(Pad(a, [[0, 0], [1, 2], [0, 1], [0, 0]]), w, strides=[1, 1, 1, 1], padding='VALID')

  - id: inline-compiled-call
    description: Keras puts each grouped convolution in a call for XLA, which converters do not enter. Without the mark, it is inlined.
    numerics: rounding
    match: n = PartitionedCall|StatefulPartitionedCall(..., _XlaMustCompile=true)
    replace: remove_attr(n, '_XlaMustCompile')
    tests:
      - functions: {f: 'x = Placeholder(dtype=float32); r = Neg(x)'}
        given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = PartitionedCall([a], Tout=[float32], f='f', _XlaMustCompile=true)
        expect: y = PartitionedCall([a], Tout=[float32], f='f')

  - id: spell-out-log-softmax
    description: Some runtimes lack LogSoftmax, or move Transposes through it without changing its axis.
    numerics: rounding
    match: y = LogSoftmax(x)
    replace: |
      shifted = x - Max(x, -1, keep_dims=true)
      y = shifted - Log(Sum(Exp(shifted), -1, keep_dims=true))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = LogSoftmax(a)
        expect: |
          shifted = a - Max(a, -1, keep_dims=true)
          y = shifted - Log(Sum(Exp(shifted), -1, keep_dims=true))

  - id: clip-by-extremes
    description: Some runtimes clip only floats, or only between scalars.
    numerics: rounding
    match: y = ClipByValue(x, low, high)
    replace: y = Maximum(Minimum(x, high), low)
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[8])
          y = ClipByValue(a, 1, 3)
        expect: y = Maximum(Minimum(a, 3), 1)

  - id: resize-by-products
    description: >-
      A resizing is linear along each axis, so resizing an identity matrix gives its weights. Bilinear and nearest
      resizings, which most runtimes have, are respelt only at sizes that the parameters say are misread.
    numerics: rounding
    match: y = ResizeBicubic|ResizeArea|ResizeBilinear|ResizeNearestNeighbor(x, const size)
    where:
      - is_known(x.shape[1:3]) and min(x.shape[1:3]) > 0 and y.dtype == float32
      - y.op == 'ResizeNearestNeighbor' or max(x.shape[1:3]) <= 4096
      - |
        y.op != 'ResizeBilinear' or resizes_by_scale and
        any(Mul(Cast(new / old, DstT=float32), old) < new for old, new in zip(x.shape[1:3], size.value))
      - |
        y.op != 'ResizeNearestNeighbor' or misplaces_ties and not all(
          old in [1, new] or (old % new == 0 or old // gcd([old, new]) % 2 == 1 if y.attrs.half_pixel_centers else
                              not y.attrs.align_corners and new in [2 * old, 4 * old, 8 * old, 16 * old, 32 * old])
          for old, new in zip(x.shape[1:3], size.value))
    replace: |
      weights = [Reshape(y.op(Reshape(OneHot(range(old), old, 1.0, 0.0), [1, old, 1, old]), [new, 1], **y.attrs), [new, old])
                 for old, new in zip(x.shape[1:3], size.value)]
      image = x if x.dtype == float32 else Cast(x, DstT=float32)
      y = Einsum([Einsum([image, weights[0]], equation='nhwc,ih->niwc'), weights[1]], equation='nhwc,jw->nhjc')
    tests:
      - given: |
          a = Placeholder(dtype=uint8, shape=[?, 3, 4, 2])
          y = ResizeBicubic(a, [5, 3], half_pixel_centers=true)
        expect: y = Einsum([Einsum([Cast(a, DstT=float32), const _], equation='nhwc,ih->niwc'), const _], equation='nhwc,jw->nhjc')
      - description: In float32, 13 / 22 * 22 is less than 13.
        with: {resizes_by_scale: true}
        given: |
          a = Placeholder(dtype=float32, shape=[1, 22, 2, 1])
          y = ResizeBilinear(a, [13, 2])
        expect: y = Einsum([Einsum([a, const _], equation='nhwc,ih->niwc'), const _], equation='nhwc,jw->nhjc')
      - with: {misplaces_ties: true}
        given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = ResizeNearestNeighbor(a, [3, 2], half_pixel_centers=true)
        expect: |
          tall = Einsum([a, [[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]], equation='nhwc,ih->niwc')
          y = Einsum([tall, [[1.0, 0.0], [0.0, 1.0]]], equation='nhwc,jw->nhjc')
      - with: {resizes_by_scale: true, misplaces_ties: true}
        given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = ResizeBilinear(ResizeNearestNeighbor(a, [4, 6], half_pixel_centers=true), [5, 3])
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 22, 2, 1])
          y = ResizeNearestNeighbor(ResizeBilinear(a, [13, 2]), [3, 3], half_pixel_centers=true)
        expect: unchanged

checks:
  - id: unread-statistics
    message: Converters give only a batch norm's first output. Put --rules strip-training first.
    forbid: n = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(...)
    where: any(x.consumers > 0 for x in outputs(n)[1:])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 2, 1])
          n = FusedBatchNormV3(a, [1.0], [0.0], [0.0], [1.0]); y = Neg(n:1)
        expect: fails
