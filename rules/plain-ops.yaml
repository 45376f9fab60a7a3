pack: plain-ops
version: 1.0.0
description: Spells ops that many runtimes lack with ops that most have. The target packs each take the rules that they need.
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
