pack: wrong
version: 1.0.0
description: Unsound on purpose, and without tests.
rules:
  - id: relu-before-average-pool
    numerics: rounding
    match: y = Relu(AvgPool(x, ksize=k, strides=s, padding=p, data_format=f))
    replace: y = AvgPool(Relu(x), ksize=k, strides=s, padding=p, data_format=f)
  - id: scale-past-max-pool
    numerics: rounding
    match: y = MaxPool(x * const c, ksize=k, strides=s, padding=p, data_format=f)
    where: c.rank == 0
    replace: y = MaxPool(x, ksize=k, strides=s, padding=p, data_format=f) * c
  - id: pointwise-pool-is-idle
    match: y = MaxPool(x, ksize=[1, 1, 1, 1], strides=_s)
    replace: y = x
  - id: padding-into-max-pool
    match: y = MaxPool(Pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), ksize=[1, 3, 3, 1], strides=[1, 1, 1, 1], padding='VALID', data_format='NHWC')
    replace: y = MaxPool(x, ksize=[1, 3, 3, 1], strides=[1, 1, 1, 1], padding='SAME')
  - id: pointwise-conv-as-matmul
    numerics: rounding
    match: y = Conv2D(x, const w, strides=_s, data_format='NHWC', padding='VALID')
    where: w.shape[0] == 1 and w.shape[1] == 1 and x.shape[3] == w.shape[2]
    replace: y = BatchMatMulV2(x, Reshape(w, w.shape[2:]))
  - id: shift-through-conv
    numerics: rounding
    match: y = Conv2D(x + const c, const w, strides=s, padding=p, dilations=d, data_format='NHWC')
    where: c.rank == 0 and p != 'EXPLICIT' and x.dtype == float32 and all(Abs(c) < 3) and all(Abs(w) < 3)
    replace: y = Conv2D(x, w, strides=s, padding=p, dilations=d) + Sum(w, [0, 1, 2]) * c
  - id: conv-forgets-dilation
    numerics: rounding
    match: y = Conv2D(Neg(x), const w, strides=s, padding='SAME', dilations=_d, data_format=f)
    replace: y = Conv2D(x, Neg(w), strides=s, padding='SAME', data_format=f)
  - id: depthwise-as-scale
    numerics: rounding
    match: y = DepthwiseConv2dNative(x, const w, strides=[1, 1, 1, 1], padding='SAME', data_format=_f)
    where: w.shape[:2] == [1, 1] and w.shape[3] == 1
    replace: y = x * Reshape(w, [-1])
  - id: conv3d-relu-inside
    numerics: rounding
    match: y = Relu(Conv3D(x, const w, strides=s, padding=p, data_format=f, dilations=d))
    where: all(w > 0)
    replace: y = Conv3D(Relu(x), w, strides=s, padding=p, data_format=f, dilations=d)
  - id: norm-as-arithmetic
    numerics: rounding
    match: y = FusedBatchNormV3(x, const g, const b, const m, const v, epsilon=e, is_training=_t, data_format='NHWC', T=float32)
    where: all(v > 0.01) and e >= 0
    replace: y = (x - m) * (g * Rsqrt(v + e)) + b
  - id: gathers-composed
    match: y = GatherV2(GatherV2(t, const i, a, batch_dims=0), const j, b, batch_dims=0)
    where: i.rank == 1 and j.rank == 1 and is_const(a) and is_const(b) and a.rank == 0 and b.rank == 0
    replace: y = GatherV2(t, GatherV2(i, j, 0), a)
  - id: softmax-after-gather
    numerics: rounding
    match: y = GatherV2(Softmax(t), const i, const a, batch_dims=0)
    where: i.rank == 1
    replace: y = Softmax(GatherV2(t, i, a))
  - id: gather-all-is-idle
    match: y = GatherV2(t, const i, 0, batch_dims=0)
    where: i.rank == 1 and i.size == t.shape[0]
    replace: y = t
  - id: softmax-through-reshape
    numerics: rounding
    match: y = Softmax(Reshape(x, const s))
    where: x.rank >= 1
    replace: y = Reshape(Softmax(x), s)
  - id: squeeze-undoes-expansion
    match: y = Squeeze(ExpandDims(x, const _a))
    replace: y = x
  - id: sum-through-transpose
    numerics: rounding
    match: y = Sum(Transpose(x, const _p), const a, keep_dims=false)
    replace: y = Sum(x, a)
  - id: transpose-twice-is-idle
    match: y = Transpose(Transpose(x, const p), const q)
    where: p.value == q.value
    replace: y = x
  - id: full-strided-slice
    match: y = StridedSlice(x, const _b, const _e, const _s)
    where: x.shape == y.shape
    replace: y = x
  - id: slices-composed
    match: y = Slice(Slice(x, const b, const _s), const c, const t)
    where: b.dtype == c.dtype
    replace: y = Slice(x, b + c, t)
  - id: concat-undoes-split
    match: |
      s = Split(const _a, x, num_split=2)
      y = ConcatV2([s:0, s:1], const _b)
    replace: y = x
  - id: pack-undoes-unpack
    match: |
      u = Unpack(x, num=2, axis=_a)
      y = Pack([u:0, u:1], axis=_b)
    replace: y = x
  - id: concat-as-tile
    match: y = ConcatV2([x, x], const a)
    where: x.rank == 2 and a.rank == 0
    replace: y = Tile(x, [2, 1])
  - id: pads-composed
    match: y = MirrorPad(MirrorPad(x, const p, mode=m), const q, mode=m)
    where: p.dtype == q.dtype
    replace: y = MirrorPad(x, p + q, mode=m)
  - id: tiles-added
    match: y = Tile(Tile(x, const a), const b)
    where: a.dtype == b.dtype
    replace: y = Tile(x, a + b - 1)
  - id: reversals-cancel
    match: y = ReverseV2(ReverseV2(x, const a), const b)
    where: len(a) == len(b)
    replace: y = x
  - id: sums-merged
    numerics: rounding
    match: y = Sum(Sum(x, const a, keep_dims=k), const b, keep_dims=k)
    where: a.rank == 1 and b.rank == 1 and a.dtype == b.dtype and min(a, b) >= 0 and len(a) == 1 and len(b) == 1 and a.value != b.value and x.dtype == float32
    replace: y = Sum(x, ConcatV2([a, b], 0), keep_dims=k)
  - id: integer-means-merged
    numerics: rounding
    match: y = Mean(Mean(x, 0, keep_dims=true), 1, keep_dims=true)
    replace: y = Mean(x, [0, 1], keep_dims=true)
  - id: negation-through-max
    match: y = Max(Neg(x), const a, keep_dims=k)
    replace: y = Neg(Max(x, a, keep_dims=k))
  - id: last-of-cumsum
    numerics: rounding
    match: y = Max(Cumsum(x, const a, exclusive=false), a, keep_dims=false)
    replace: y = Sum(x, a)
  - id: cumsum-of-reversal
    numerics: rounding
    match: y = Cumsum(ReverseV2(x, [0]), 0, reverse=r, exclusive=_e)
    replace: y = ReverseV2(Cumsum(x, 0, reverse=not r), [0])
  - id: cast-through-sum
    match: y = Cast(a + b, DstT=t)
    where: is_integer(t)
    replace: y = Cast(a, DstT=t) + Cast(b, DstT=t)
  - id: compare-before-cast
    match: y = Less(Cast(a, SrcT=s), Cast(b, SrcT=s))
    replace: y = Less(a, b)
  - id: select-as-minimum
    match: y = SelectV2(Greater(a, b), a, b)
    replace: y = Minimum(a, b)
  - id: select-broadcasts-rows
    match: y = Select(c, a, b)
    replace: y = SelectV2(c, a, b)
  - id: all-of-negation
    match: y = All(LogicalNot(x), const a, keep_dims=k)
    replace: y = LogicalNot(All(x, a, keep_dims=k))
  - id: clip-as-relu6
    match: y = ClipByValue(x, 0, const top)
    where: is_floating(x) and all(top >= 6)
    replace: y = Relu6(x)
  - id: joins-flattened
    match: y = StringJoin([StringJoin([a, b], separator=_inner), c], separator=outer)
    replace: y = StringJoin([a, b, c], separator=outer)
  - id: length-of-join
    match: y = StringLength(StringJoin([a, b], separator=_s), unit='BYTE')
    replace: y = StringLength(a) + StringLength(b)
  - id: hash-ignores-case
    match: y = StringToHashBucketFast(StringLower(x), num_buckets=n)
    replace: y = StringToHashBucketFast(x, num_buckets=n)
  - id: substrings-composed
    match: y = Substr(Substr(x, 0, const m, unit='BYTE'), 0, const n, unit='BYTE')
    where: m.rank == 0 and n.rank == 0 and m > 0 and n > 0
    replace: y = Substr(x, n - n, n)
  - id: segment-mean-as-sum
    numerics: rounding
    match: y = SegmentMean(x, const ids)
    replace: y = SegmentSum(x, ids)
  - id: shift-past-segment-sum
    numerics: rounding
    match: y = UnsortedSegmentSum(x + const c, ids, n)
    where: c.rank == 0
    replace: y = UnsortedSegmentSum(x, ids, n) + c
  - id: sparse-segments-as-gather
    numerics: rounding
    match: y = SparseSegmentSqrtN(t, i, ids)
    replace: y = SegmentMean(GatherV2(t, i, 0), ids)
  - id: one-hot-product-as-gather
    numerics: rounding
    match: y = MatMul(OneHot(const i, const d, const _on, 0, axis=-1), const w, transpose_a=false, transpose_b=false)
    where: all(i >= 0) and all(i < d) and is_finite(w)
    replace: y = GatherV2(w, i, 0)
  - id: resize-forgets-centres
    numerics: rounding
    match: y = ResizeBilinear(Neg(x), const s, half_pixel_centers=_h, align_corners=a, T=float32)
    replace: y = Neg(ResizeBilinear(x, s, align_corners=a))
  - id: adjoint-forgotten
    numerics: rounding
    match: y = BatchMatMulV2(Neg(a), b, adj_x=p, adj_y=_q)
    replace: y = Neg(BatchMatMulV2(a, b, adj_x=p))
  - id: wide-rows-only
    match: y = Relu(x)
    where: x.shape[-1] > 100
    replace: y = Abs(x)
