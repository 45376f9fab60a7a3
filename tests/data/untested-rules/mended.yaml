pack: mended
version: 1.0.0
description: Rules of wrong.yaml with the condition that they lack.
rules:
  - id: scale-past-max-pool
    numerics: rounding
    match: y = MaxPool(x * const c, ksize=k, strides=s, padding=p, data_format=f)
    where:
      - c.rank == 0
      - is_floating(c) and c > 0.001 and c < 1000
    replace: y = MaxPool(x, ksize=k, strides=s, padding=p, data_format=f) * c
  - id: pointwise-pool-is-idle
    match: y = MaxPool(x, ksize=[1, 1, 1, 1], strides=s)
    where: s == [1, 1, 1, 1] and y.attrs.padding != 'EXPLICIT' and is_integer(x)
    replace: y = x
  - id: global-pool-as-mean
    numerics: rounding
    match: y = AvgPool(x, ksize=[1, h, w, 1], padding=p, data_format='NHWC')
    where:
      - x.shape[1] == h and x.shape[2] == w
      - p == 'VALID'
    replace: y = Mean(x, [1, 2], keep_dims=true)
  - id: pointwise-conv-as-matmul
    numerics: rounding
    match: y = Conv2D(x, const w, strides=s, data_format='NHWC', padding='VALID')
    where:
      - w.shape[0] == 1 and w.shape[1] == 1 and x.shape[3] == w.shape[2]
      - s == [1, 1, 1, 1]
    replace: y = BatchMatMulV2(x, Reshape(w, w.shape[2:]))
  - id: shift-through-conv
    numerics: rounding
    match: y = Conv2D(x + const c, const w, strides=s, padding=p, dilations=d, data_format='NHWC')
    where:
      - c.rank == 0 and p != 'EXPLICIT' and x.dtype == float32 and all(Abs(c) < 3) and all(Abs(w) < 3)
      - p == 'VALID'
    replace: y = Conv2D(x, w, strides=s, padding=p, dilations=d) + Sum(w, [0, 1, 2]) * c
  - id: conv-forgets-dilation
    numerics: rounding
    match: y = Conv2D(Neg(x), const w, strides=s, padding='SAME', dilations=d, data_format=f)
    where: d == [1, 1, 1, 1]
    replace: y = Conv2D(x, Neg(w), strides=s, padding='SAME', data_format=f)
  - id: depthwise-as-scale
    numerics: rounding
    match: y = DepthwiseConv2dNative(x, const w, strides=[1, 1, 1, 1], padding='SAME', data_format=f)
    where:
      - w.shape[:2] == [1, 1] and w.shape[3] == 1
      - f == 'NHWC'
    replace: y = x * Reshape(w, [-1])
  - id: norm-as-arithmetic
    numerics: rounding
    match: y = FusedBatchNormV3(x, const g, const b, const m, const v, epsilon=e, is_training=t, data_format='NHWC', T=float32)
    where:
      - all(v > 0.01) and e >= 0
      - not t
    replace: y = (x - m) * (g * Rsqrt(v + e)) + b
  - id: gathers-composed
    match: y = GatherV2(GatherV2(t, const i, a, batch_dims=0), const j, b, batch_dims=0)
    where:
      - i.rank == 1 and j.rank == 1 and is_const(a) and is_const(b) and a.rank == 0 and b.rank == 0
      - a.value == b.value
    replace: y = GatherV2(t, GatherV2(i, j, 0), a)
  - id: softmax-after-gather
    numerics: rounding
    match: y = GatherV2(Softmax(t), const i, const a, batch_dims=0)
    where:
      - i.rank == 1
      - a.rank == 0 and a == 0 and t.rank > 1
    replace: y = Softmax(GatherV2(t, i, a))
  - id: gather-all-is-idle
    match: y = GatherV2(t, const i, 0, batch_dims=0)
    where:
      - i.rank == 1 and i.size == t.shape[0]
      - i == range(i.size)
    replace: y = t
  - id: gather-nd-as-gather
    match: y = GatherNd(t, const i)
    where:
      - i.rank == 2
      - i.shape[1] == 1
    replace: y = GatherV2(t, Reshape(i, [-1]), 0)
  - id: softmax-through-reshape
    numerics: rounding
    match: y = Softmax(Reshape(x, const s))
    where:
      - x.rank >= 1
      - x.shape[-1] == y.shape[-1]
    replace: y = Reshape(Softmax(x), s)
  - id: squeeze-undoes-expansion
    match: y = Squeeze(ExpandDims(x, const _a))
    where: y.shape == x.shape and is_known(x.shape)
    replace: y = x
  - id: transpose-twice-is-idle
    match: y = Transpose(Transpose(x, const p), const q)
    where:
      - p.value == q.value
      - x.rank == 2
    replace: y = x
  - id: full-strided-slice
    match: y = StridedSlice(x, const _b, const _e, const s)
    where:
      - x.shape == y.shape
      - all(s > 0) and y.attrs.new_axis_mask == 0 and is_known(x.shape)
    replace: y = x
  - id: strided-slice-as-slice
    match: y = StridedSlice(x, const b, const e, const s, begin_mask=bm, end_mask=0, ellipsis_mask=0, new_axis_mask=0, shrink_axis_mask=0)
    where:
      - len(b) == x.rank and all(s == 1) and all(b >= 0) and all(e > b) and all(e <= x.shape)
      - bm == 0
    replace: y = Slice(x, b, e - b)
  - id: slices-composed
    match: y = Slice(Slice(x, const b, const _s), const c, const t)
    where:
      - b.dtype == c.dtype
      - all(t >= 0)
    replace: y = Slice(x, b + c, t)
  - id: concat-undoes-split
    match: |
      s = Split(const a, x, num_split=2)
      y = ConcatV2([s:0, s:1], const b)
    where: a.value == b.value
    replace: y = x
  - id: pack-undoes-unpack
    match: |
      u = Unpack(x, num=2, axis=a)
      y = Pack([u:0, u:1], axis=b)
    where: a == b
    replace: y = x
  - id: concat-as-tile
    match: y = ConcatV2([x, x], const a)
    where:
      - x.rank == 2 and a.rank == 0
      - a == 0
    replace: y = Tile(x, [2, 1])
  - id: reversals-cancel
    match: y = ReverseV2(ReverseV2(x, const a), const b)
    where:
      - len(a) == len(b)
      - a.value == b.value
    replace: y = x
  - id: sums-merged
    numerics: rounding
    match: y = Sum(Sum(x, const a, keep_dims=k), const b, keep_dims=k)
    where:
      - a.rank == 1 and b.rank == 1 and a.dtype == b.dtype and min(a, b) >= 0 and len(a) == 1 and len(b) == 1 and a.value != b.value and x.dtype == float32
      - k
    replace: y = Sum(x, ConcatV2([a, b], 0), keep_dims=k)
  - id: integer-means-merged
    numerics: rounding
    match: y = Mean(Mean(x, 0, keep_dims=true), 1, keep_dims=true)
    where: x.dtype == float32
    replace: y = Mean(x, [0, 1], keep_dims=true)
  - id: cumsum-of-reversal
    numerics: rounding
    match: y = Cumsum(ReverseV2(x, [0]), 0, reverse=r, exclusive=e)
    where: not e
    replace: y = ReverseV2(Cumsum(x, 0, reverse=not r), [0])
  - id: select-broadcasts-rows
    match: y = Select(c, a, b)
    where: c.rank == 0 or c.rank == a.rank
    replace: y = SelectV2(c, a, b)
  - id: joins-flattened
    match: y = StringJoin([StringJoin([a, b], separator=inner), c], separator=outer)
    where: inner == outer
    replace: y = StringJoin([a, b, c], separator=outer)
  - id: length-of-join
    match: y = StringLength(StringJoin([a, b], separator=s), unit='BYTE')
    where: s == ''
    replace: y = StringLength(a) + StringLength(b)
  - id: substrings-composed
    match: y = Substr(Substr(x, 0, const m, unit='BYTE'), 0, const n, unit='BYTE')
    where:
      - m.rank == 0 and n.rank == 0 and m > 0 and n > 0
      - n <= m
    replace: y = Substr(x, n - n, n)
  - id: segment-mean-as-sum
    numerics: rounding
    match: y = SegmentMean(x, const ids)
    where: ids == range(len(ids))
    replace: y = SegmentSum(x, ids)
  - id: one-hot-product-as-gather
    numerics: rounding
    match: y = MatMul(OneHot(const i, const d, const on, 0, axis=-1), const w, transpose_a=false, transpose_b=false)
    where:
      - all(i >= 0) and all(i < d) and is_finite(w)
      - on == 1
    replace: y = GatherV2(w, i, 0)
  - id: resize-forgets-centres
    numerics: rounding
    match: y = ResizeBilinear(Neg(x), const s, half_pixel_centers=h, align_corners=a, T=float32)
    where: not h
    replace: y = Neg(ResizeBilinear(x, s, align_corners=a))
  - id: blocks-cancel
    match: y = DepthToSpace(SpaceToDepth(x, block_size=b, data_format=f), block_size=b, data_format=g)
    where: f == g
    replace: y = x
  - id: adjoint-forgotten
    numerics: rounding
    match: y = BatchMatMulV2(Neg(a), b, adj_x=p, adj_y=q)
    where: not q
    replace: y = Neg(BatchMatMulV2(a, b, adj_x=p))
