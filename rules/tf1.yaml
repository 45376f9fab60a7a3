pack: tf1
version: 1.0.0
description: Makes a model load and give the same numbers in TensorFlow 1.14.0 on a CPU, or names the nodes that cannot.
imports:
  - inference
  - nhwc
  - pack: plain-ops
    only: [einsum-as-product, einsum-as-transpose, use-batch-matmul-v2, pad-before-max-pool, spread-dilated-filter,
           count-by-one-hot, pad-before-depthwise]
  - pack: compat
    only: [use-while, use-if, use-case, strip-default-attrs]
params:
  extra_ops: []  # Further ops that your TensorFlow has, custom ones included.
rules:
  - id: drop-new-hints
    description: These attributes are newer than 1.14, and do not change the result.
    match: n = _(...)
    where: >-
      any(name in n.attrs for name in ['grad_a', 'grad_b', 'grad_x', 'grad_y', 'sparse_gradient', 'debug_name'])
      or ('exponential_avg_factor' in n.attrs and not n.attrs.is_training)
    replace: |
      [remove_attr(n, name) for name in ['grad_a', 'grad_b', 'grad_x', 'grad_y', 'sparse_gradient', 'debug_name',
                                         'exponential_avg_factor'] if name in n.attrs]
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = MatMul(a, a, grad_a=true)
        expect: y = MatMul(a, a)
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = FusedBatchNormV3(a, [2.0], [0.5], [1.0], [3.0], exponential_avg_factor=0.1)
        expect: unchanged

  - id: compare-fitting-shapes
    description: Python's == asks for false where the shapes do not fit, which 1.14 cannot give. Here they always fit.
    match: n = Equal|NotEqual(a, b, incompatible_shape_error=false)
    where: >-
      broadcasts_into(a, b) or broadcasts_into(b, a)
      or (is_known([a.shape, b.shape]) and is_known(n.shape) and n.rank > 0)
      or (a.rank == b.rank and batch_of(a) == batch_of(b) and all(p == 1 or q == 1 or p == q for p, q in zip(a.shape[1:], b.shape[1:])))
    replace: remove_attr(n, 'incompatible_shape_error')
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[?, 2])
          y = Equal(a, 0, incompatible_shape_error=false)
        expect: y = Equal(a, 0)
      - given: |
          a = Placeholder(dtype=int32, shape=[?])
          y = Equal(a, [1, 2], incompatible_shape_error=false)
        expect: unchanged

  - id: use-first-version
    description: The later versions of these ops differ in their gradient or their message.
    match: y = QuantizeAndDequantizeV4|CheckNumericsV2(xs...)
    replace: y = CheckNumerics(xs..., **y.attrs) if y.op == 'CheckNumericsV2' else QuantizeAndDequantizeV2(xs..., **y.attrs)
    tests:
      - given: y = QuantizeAndDequantizeV4(Placeholder(dtype=float32, shape=[4], name='a'), -1.0, 1.0, range_given=true)
        expect: y = QuantizeAndDequantizeV2(Placeholder(dtype=float32, shape=[4], name='a'), -1.0, 1.0, range_given=true)

  - id: use-main-diagonal-ops
    description: On the main diagonal, the third versions of the diagonal ops are the first.
    match:
      - y = MatrixDiagV3(x, 0, -1, -1, 0)
      - y = MatrixDiagPartV3(x, 0, _)
      - y = MatrixSetDiagV3(x, _, 0)
    replace: |
      y = (MatrixDiag(x) if y.op == 'MatrixDiagV3' else MatrixDiagPart(x) if y.op == 'MatrixDiagPartV3'
           else MatrixSetDiag(x, y.inputs[1]))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 3])
          y = MatrixSetDiagV3(MatrixDiagV3(MatrixDiagPartV3(a, 0, 0.0), 0, -1, -1, 0.0), [1.0, 2.0, 3.0], 0)
        expect: y = MatrixSetDiag(MatrixDiag(MatrixDiagPart(a)), [1.0, 2.0, 3.0])
      - given: y = MatrixDiagPartV3(Placeholder(dtype=float32, shape=[3, 3]), 1, 0.0)
        expect: unchanged

  - id: narrow-paddings
    description: 1.14 crashes on paddings of int64.
    match: y = Pad|PadV2|MirrorPad(x, pads, rest..., Tpaddings=int64)
    replace: y = y.op(x, Cast(pads, DstT=int32), rest..., **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Pad(a, Const(value=[[1, 2]], dtype=int64))
        expect: y = Pad(a, [[1, 2]])

  - id: narrow-segment-ids
    description: 1.14 pools a sparse lookup only by indices of int32, which reach every table of under 2^31 rows.
    match: |
      y = SparseSegmentSum|SparseSegmentMean|SparseSegmentSqrtN|SparseSegmentSumWithNumSegments|SparseSegmentMeanWithNumSegments|SparseSegmentSqrtNWithNumSegments(
        table, rows, segments, rest...)
    where: int64 in [rows.dtype, segments.dtype]
    replace: |
      ids = [Cast(each, DstT=int32) if each.dtype == int64 else each for each in [rows, segments]]
      y = y.op(table, ids..., rest...)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          y = SparseSegmentMean(a, [2, 0], Const(value=[0, 0], dtype=int64))
        expect: y = SparseSegmentMean(a, [2, 0], [0, 0])
      - given: y = SparseSegmentMean(Placeholder(dtype=float32, shape=[3, 2]), [2, 0], [0, 0])
        expect: unchanged

  - id: select-steep-leaky-relu
    description: 1.14 takes the greater of x and alpha * x, which is the wrong one where alpha exceeds 1.
    numerics: rounding
    match: y = LeakyRelu(x, alpha=alpha)
    where: alpha > 1
    replace: y = Select(Greater(x, 0), x, x * alpha)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[4])
          y = LeakyRelu(a, alpha=2.0)
        expect: y = Select(Greater(a, 0.0), a, a * 2.0)
      - given: y = LeakyRelu(Placeholder(dtype=float32, shape=[4]))
        expect: unchanged

  - id: ungroup-convolution
    description: 1.14 has no groups. With one channel in each they are a depthwise convolution, and otherwise one convolution each.
    numerics: rounding
    match: y = Conv2D(x, w, data_format='NHWC', strides=strides)
    where: x.shape[3] > w.shape[2] and is_known(w.shape)
    replace: |
      groups = x.shape[3] // w.shape[2]
      y = (DepthwiseConv2dNative(x, Reshape(w, w.shape[:2] + [groups, -1]), strides=strides, padding=y.attrs.padding,
                                 explicit_paddings=y.attrs.explicit_paddings, dilations=y.attrs.dilations)
           if w.shape[2] == 1 and strides[1] == strides[2] and (is_const(w) or max(y.attrs.dilations) == 1) else
           ConcatV2([Conv2D(part, filter, **y.attrs)
                     for part, filter in zip(outputs(Split(3, x, num_split=groups)), outputs(Split(3, w, num_split=groups)))], 3))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4, 4, 3])
          y = Conv2D(a, random([3, 3, 1, 6]), strides=[1, 1, 1, 1], padding='SAME')
        expect: y = DepthwiseConv2dNative(a, const _, strides=[1, 1, 1, 1], padding='SAME')
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4, 4, 4])
          y = Conv2D(a, random([3, 3, 2, 6]), strides=[1, 1, 1, 1], padding='SAME')
        expect: |
          parts = Split(3, a, num_split=2)
          y = ConcatV2([Conv2D(parts:0, const _, strides=[1, 1, 1, 1], padding='SAME'),
                        Conv2D(parts:1, const _, strides=[1, 1, 1, 1], padding='SAME')], 3)
      - given: y = Conv2D(Placeholder(dtype=float32, shape=[?, 4, 4, 2]), random([3, 3, 2, 6]), strides=[1, 1, 1, 1], padding='SAME')
        expect: unchanged

  - id: flatten-volume-batch-norm
    description: 1.14 normalizes only images. Each channel is treated by itself, so a volume can pass as a tall image.
    numerics: rounding
    match: y = FusedBatchNormV3(x, rest..., data_format='NDHWC', is_training=false)
    where: is_known(x.shape[4])
    replace: y = Reshape(FusedBatchNormV3(Reshape(x, [1, -1, 1, x.shape[4]]), rest..., data_format='NHWC', **y.attrs), Shape(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 2, 2, 1])
          y = Neg(FusedBatchNormV3(a, [2.0], [0.5], [1.0], [3.0], is_training=false, data_format='NDHWC'))
        expect: y = Neg(Reshape(FusedBatchNormV3(Reshape(a, [1, -1, 1, 1]), [2.0], [0.5], [1.0], [3.0], is_training=false), Shape(a)))

  - id: use-hard-suppression
    description: With a sigma of 0, NonMaxSuppressionV5 is the third version and a lookup of the scores.
    match: n = NonMaxSuppressionV5(boxes, scores, count, overlap, least, 0, pad_to_max_output_size=false)
    replace: |
      chosen = NonMaxSuppressionV3(boxes, scores, count, overlap, least)
      n = [chosen, GatherV2(scores, chosen, 0), Size(chosen)]
    tests:
      - given: |
          boxes = Placeholder(dtype=float32, shape=[5, 4])
          scores = Placeholder(dtype=float32, shape=[5])
          n = NonMaxSuppressionV5(boxes, scores, 3, 0.5, 0.0, 0.0)
          y = Neg(n:1)
        expect: y = Neg(GatherV2(scores, NonMaxSuppressionV3(boxes, scores, 3, 0.5, 0.0), 0))
      - given: |
          n = NonMaxSuppressionV5(Placeholder(dtype=float32), Placeholder(dtype=float32), 3, 0.5, 0.0, 0.5)
          y = Neg(n:1)
        expect: unchanged

  - id: use-first-parser
    description: For a batch of examples without ragged features, ParseExampleV2 differs only in taking its keys as vectors.
    match: n = ParseExampleV2(examples, names, const sparse, const dense, const ragged, defaults...)
    where: examples.rank == 1 and ragged.size == 0
    replace: |
      keys = [[GatherV2(each, i, 0) for i in range(each.size)] for each in [sparse, dense]]
      n = ParseExample(examples, names, keys[0], keys[1], defaults, sparse_types=n.attrs.sparse_types, dense_shapes=n.attrs.dense_shapes)
    tests:
      - given: |
          a = Placeholder(dtype=string, shape=[?])
          no = Const(value=[], dtype=string)
          n = ParseExampleV2(a, no, no, ['age'], no, [Const(value=1.0)], num_sparse=0, sparse_types=[], ragged_value_types=[],
                             ragged_split_types=[], dense_shapes=[shape([])])
          y = Neg(n)
        expect: n = ParseExample(a, no, [], ['age'], [Const(value=1.0)], sparse_types=[], dense_shapes=[shape([])])

  - id: keep-case-whole
    description: 1.14 cannot turn a Case into Switch and Merge nodes, and fails if asked to.
    match: n = Case(..., _lower_using_switch_merge=true)
    replace: remove_attr(n, '_lower_using_switch_merge')
    tests:
      - functions:
          negated: |
            x = Placeholder(dtype=float32)
            r = Neg(x)
        given: |
          a = Placeholder(dtype=float32, shape=[])
          i = Placeholder(dtype=int32, shape=[])
          y = Case(i, [a], Tout=[float32], branches=['negated'], _lower_using_switch_merge=true)
        expect: y = Case(i, [a], Tout=[float32], branches=['negated'])

checks:
  - id: known-ops
    message: >-
      TensorFlow 1.14 has no kernel for this op. Cut it off with --inputs or --outputs, or replace it by a rule. If your
      build has it, pass --set 'extra_ops=[NAME]'.
    allow_ops: [
      Abs, AccumulateNV2, Acos, Acosh, Add, AddN, AddV2, AdjustContrastv2, AdjustHue, AdjustSaturation, All, Angle, Any,
      ApproximateEqual, ArgMax, ArgMin, AsString, Asin, Asinh, Assert, Assign, AssignAdd, AssignAddVariableOp, AssignSub,
      AssignSubVariableOp, AssignVariableOp, Atan, Atan2, Atanh, AudioSpectrogram, AvgPool, AvgPool3D, BatchMatMul,
      BatchMatMulV2, BatchToSpace, BatchToSpaceND, BesselI0e, BesselI1e, Betainc, BiasAdd, BiasAddV1, Bincount, Bitcast,
      BitwiseAnd, BitwiseOr, BitwiseXor, BroadcastArgs, BroadcastTo, Bucketize, CTCBeamSearchDecoder, CTCGreedyDecoder,
      Case, Cast, Ceil, CheckNumerics, Cholesky, ClipByValue, CombinedNonMaxSuppression, Complex, ComplexAbs, Concat,
      ConcatOffset, ConcatV2, Conj, ConjugateTranspose, Const, ControlTrigger, Conv2D, Conv2DBackpropInput, Conv3D,
      Conv3DBackpropInputV2, Cos, Cosh, CountUpTo, CropAndResize, Cross, Cumprod, Cumsum, DecodeAndCropJpeg, DecodeBase64,
      DecodeBmp, DecodeCSV, DecodeGif, DecodeJpeg, DecodePng, DecodeRaw, DecodeWav, DenseToDenseSetOperation,
      DenseToSparseSetOperation, DepthToSpace, DepthwiseConv2dNative, DepthwiseConv2dNativeBackpropInput, Dequantize,
      DestroyResourceOp, Diag, DiagPart, Digamma, Dilation2D, Div, DivNoNan, DynamicPartition, DynamicStitch, Elu,
      EmptyTensorList, EncodeBase64, EncodeJpeg, EncodePng, EncodeWav, EnsureShape, Enter, Equal, Erf, Erfc, EuclideanNorm,
      Exit, Exp, ExpandDims, Expm1, ExtractImagePatches, FFT, FFT2D, FFT3D, FakeParam, FakeQuantWithMinMaxArgs,
      FakeQuantWithMinMaxVars, FakeQuantWithMinMaxVarsPerChannel, Fill, Floor, FloorDiv, FloorMod, FusedBatchNorm,
      FusedBatchNormV2, FusedBatchNormV3, Gather, GatherNd, GatherV2, Greater, GreaterEqual, HSVToRGB, HashTable,
      HashTableV2, IFFT, IFFT2D, IFFT3D, IRFFT, IRFFT2D, IRFFT3D, Identity, IdentityN, If, Igamma, Igammac, Imag, InTopK,
      InTopKV2, InitializeTable, InitializeTableFromTextFile, InitializeTableFromTextFileV2, InitializeTableV2, Inv, Invert,
      InvertPermutation, IsFinite, IsInf, IsNan, IsVariableInitialized, L2Loss, LRN, LeakyRelu, LeftShift, Less, LessEqual,
      Lgamma, LinSpace, ListDiff, Log, Log1p, LogSoftmax, LogicalAnd, LogicalNot, LogicalOr, LookupTableExport,
      LookupTableExportV2, LookupTableFind, LookupTableFindV2, LookupTableImport, LookupTableImportV2, LookupTableInsert,
      LookupTableInsertV2, LookupTableRemoveV2, LookupTableSize, LookupTableSizeV2, LoopCond, LowerBound, MatMul,
      MatrixBandPart, MatrixDeterminant, MatrixDiag, MatrixDiagPart, MatrixInverse, MatrixSetDiag, MatrixSolve,
      MatrixTriangularSolve, Max, MaxPool, MaxPool3D, MaxPoolV2, MaxPoolWithArgmax, Maximum, Mean, Merge,
      MergeV2Checkpoints, Mfcc, Min, Minimum, MirrorPad, Mod, Mul, MulNoNan, Multinomial, MutableDenseHashTableV2,
      MutableHashTable, MutableHashTableOfTensors, MutableHashTableOfTensorsV2, MutableHashTableV2, Neg, NextAfter,
      NextIteration, NoOp, NonMaxSuppression, NonMaxSuppressionV2, NonMaxSuppressionV3, NonMaxSuppressionV4,
      NonMaxSuppressionWithOverlaps, NotEqual, NthElement, OneHot, OnesLike, OptionalFromValue, OptionalGetValue,
      OptionalHasValue, OptionalNone, Pack, Pad, PadV2, ParallelDynamicStitch, ParseExample, ParseSequenceExample,
      ParseSingleExample, ParseSingleSequenceExample, PartitionedCall, Placeholder, PlaceholderWithDefault, Polygamma,
      PopulationCount, Pow, PreventGradient, Print, PrintV2, Prod, Qr, QuantizeAndDequantizeV2, QuantizeAndDequantizeV3,
      QuantizeV2, RFFT, RFFT2D, RFFT3D, RGBToHSV, RaggedGather, RaggedRange, RaggedTensorToSparse, RandomShuffle,
      RandomStandardNormal, RandomUniform, RandomUniformInt, Range, Rank, ReadFile, ReadVariableOp, Real, RealDiv,
      Reciprocal, ReduceJoin, RefEnter, RefExit, RefIdentity, RefMerge, RefNextIteration, RefSwitch, RegexFullMatch,
      RegexReplace, Relu, Relu6, Reshape, ResizeArea, ResizeBicubic, ResizeBilinear, ResizeNearestNeighbor,
      ResourceCountUpTo, ResourceGather, ResourceGatherNd, ResourceScatterAdd, ResourceScatterDiv, ResourceScatterMax,
      ResourceScatterMin, ResourceScatterMul, ResourceScatterNdAdd, ResourceScatterNdSub, ResourceScatterNdUpdate,
      ResourceScatterSub, ResourceScatterUpdate, RestoreV2, Reverse, ReverseSequence, ReverseV2, RightShift, Rint, Roll,
      Round, Rsqrt, SaveV2, ScaleAndTranslate, ScatterAdd, ScatterDiv, ScatterMax, ScatterMin, ScatterMul, ScatterNd,
      ScatterNdAdd, ScatterNdSub, ScatterNdUpdate, ScatterSub, ScatterUpdate, SegmentMax, SegmentMean, SegmentMin,
      SegmentProd, SegmentSum, Select, SelectV2, SelfAdjointEigV2, Selu, SetSize, Shape, ShapeN, ShardedFilename, Sigmoid,
      Sign, Sin, Sinh, Size, Slice, Snapshot, Softmax, SoftmaxCrossEntropyWithLogits, Softplus, Softsign, SpaceToBatch,
      SpaceToBatchND, SpaceToDepth, SparseConcat, SparseCross, SparseFillEmptyRows, SparseMatMul, SparseReorder,
      SparseReshape, SparseSegmentMean, SparseSegmentMeanWithNumSegments, SparseSegmentSqrtN,
      SparseSegmentSqrtNWithNumSegments, SparseSegmentSum, SparseSegmentSumWithNumSegments, SparseSlice,
      SparseSoftmaxCrossEntropyWithLogits, SparseTensorDenseMatMul, SparseToDense, SparseToSparseSetOperation, Split,
      SplitV, Sqrt, Square, SquaredDifference, Squeeze, StackCloseV2, StackPopV2, StackPushV2, StackV2,
      StatefulPartitionedCall, StatelessRandomNormal, StatelessRandomUniform, StatelessRandomUniformInt,
      StatelessTruncatedNormal, StaticRegexFullMatch, StaticRegexReplace, StopGradient, StridedSlice, StringFormat,
      StringJoin, StringLength, StringLower, StringSplit, StringSplitV2, StringStrip, StringToHashBucket,
      StringToHashBucketFast, StringToHashBucketStrong, StringToNumber, StringUpper, Sub, Substr, Sum, Svd, Switch, Tan,
      Tanh, TensorArrayCloseV3, TensorArrayConcatV3, TensorArrayGatherV3, TensorArrayReadV3, TensorArrayScatterV3,
      TensorArraySizeV3, TensorArraySplitV3, TensorArrayV3, TensorArrayWriteV3, TensorListConcat, TensorListConcatV2,
      TensorListElementShape, TensorListFromTensor, TensorListGather, TensorListGetItem, TensorListLength,
      TensorListPopBack, TensorListPushBack, TensorListReserve, TensorListResize, TensorListScatter,
      TensorListScatterIntoExistingList, TensorListScatterV2, TensorListSetItem, TensorListSplit, TensorListStack,
      TensorScatterAdd, TensorScatterSub, TensorScatterUpdate, TensorStridedSliceUpdate, Tile, TopKV2, Transpose,
      TruncateDiv, TruncateMod, TruncatedNormal, UnicodeDecode, UnicodeEncode, Unique, UniqueV2, UniqueWithCounts,
      UniqueWithCountsV2, Unpack, UnsortedSegmentMax, UnsortedSegmentMin, UnsortedSegmentProd, UnsortedSegmentSum,
      UpperBound, VarHandleOp, VarIsInitializedOp, Variable, VariableShape, VariableV2, Where, While, Xdivy, Xlogy,
      ZerosLike, Zeta, extra_ops]
    tests:
      - given: y = Erfinv(Placeholder(dtype=float32))
        expect: fails
        nodes: [y]
      - given: y = Erfinv(Placeholder(dtype=float32))
        with: {extra_ops: [Erfinv]}
        expect: passes

  - id: known-attributes
    description: Attributes that have their default are gone by now, so one that is left changes the result.
    message: TensorFlow 1.14 lacks one of this node's attributes. Export the model with the op's default options.
    forbid: n = _(...)
    where: >-
      any(name in n.attrs for name in [
        'allowed_devices', 'bad_indices_policy', 'blank_index', 'ensure_minimum_range', 'exponential_avg_factor',
        'incompatible_shape_error', 'resize_if_index_out_of_bounds', 'T_threshold', 'Tk', 'Tsegmentids'])
      or (n.op == 'TopKV2' and 'index_type' in n.attrs)
      or (n.op == 'AssignVariableOp' and 'validate_shape' in n.attrs)
      or (matches(n.op, '^(Quantize|Dequantize)') and any(name in n.attrs for name in ['axis', 'narrow_range', 'dtype']))
      or (matches(n.op, 'RFFT') and 'Treal' in n.attrs)
      or (matches(n.op, '^CTC') and 'T' in n.attrs)
      or (matches(n.op, 'FromTextFile') and 'offset' in n.attrs)
      or (n.op == 'ConcatOffset' and 'shape_type' in n.attrs)
      or (matches(n.op, '^(MaxPool$|Depthwise)') and n.attrs.padding == 'EXPLICIT')
      or (n.op == 'FusedBatchNormV3' and n.attrs.data_format == 'NDHWC')
    tests:
      - given: y = Equal(Placeholder(dtype=int32), [1, 2], incompatible_shape_error=false)
        expect: fails
      - given: y = Equal(Placeholder(dtype=int32), [1, 2])
        expect: passes

  - id: known-types
    message: TensorFlow 1.14 has no kernel for this op on this type, or computes it otherwise. Cast to float32 or int32 around it.
    forbid: n = _(...)
    where:
      - "'T' in n.attrs and n.op not in ['While', 'IdentityN']"
      - >-
        (n.attrs.T in [int8, int16, uint8, uint16] and n.op in ['Maximum', 'Minimum', 'Square', 'FloorMod', 'AsString'])
        or (n.attrs.T in [uint32, uint64] and not matches(n.op, '^(Bit|Invert$|LeftShift|RightShift|Identity|Reshape)'))
        or (n.attrs.T == bool and matches(n.op, '^(ArgM|Unique)'))
        or (n.attrs.T == string and n.op in ['AsString', 'ReverseSequence', 'ScatterNdUpdate', 'ResourceScatterNdUpdate'])
        or (n.attrs.T == int32 and matches(n.op, '^Conv2D'))
        or (n.attrs.T == float16 and matches(n.op, '^(A(sin|cos|tan)|Sinh|Cosh|Tan$|Diag|FloorMod|AsString|Sparse)'))
        or n.attrs.T == bfloat16
        or (n.op == 'TruncateDiv' and is_floating(n))
    tests:
      - given: y = Maximum(Placeholder(dtype=uint8), 1)
        expect: fails
      - given: y = Maximum(Placeholder(dtype=int32), 1)
        expect: passes

  - id: low-ranks
    message: TensorFlow 1.14 runs this op on at most five dimensions. Merge some by a Reshape before it.
    forbid:
      - n = ArgMax|ArgMin|BiasAdd|BroadcastTo(x, _)
      - n = SelectV2(_, x, _)
    where: (is_known(x.rank) and x.rank > 5) or (is_known(n.rank) and n.rank > 5)
    tests:
      - given: y = ArgMax(Placeholder(dtype=float32, shape=[2, 2, 2, 2, 2, 2]), 0)
        expect: fails
      - given: y = ArgMax(Placeholder(dtype=float32, shape=[2, 2, 2, 2, 2]), 0)
        expect: passes

  - id: plain-convolutions
    message: >-
      TensorFlow 1.14 ignores or rejects this convolution's dilation or groups. Make its filter a constant and its
      channels known, or dilate by tf.nn.convolution.
    forbid:
      - n = DepthwiseConv2dNative|DepthwiseConv2dNativeBackpropInput|Conv2D|Conv3D|Conv2DBackpropInput|Conv3DBackpropInputV2(x, w, ...)
    where: >-
      (n.op != 'Conv2D' and max(n.attrs.dilations) > 1)
      or (n.op in ['Conv2D', 'Conv3D'] and fill_unknown(x.shape[-1] != w.shape[-2], false))
      or (matches(n.op, '^Conv.DBackprop') and fill_unknown(n.shape[-1] != w.shape[-2], false))
    tests:
      - given: |
          w = Placeholder(dtype=float32, shape=[2, 2, 2, 1])
          y = DepthwiseConv2dNative(Placeholder(dtype=float32), w, strides=[1, 1, 1, 1], padding='SAME', dilations=[1, 2, 2, 1])
        expect: fails
      - given: y = Conv2D(Placeholder(dtype=float32), random([2, 2, 2, 1]), strides=[1, 1, 1, 1], padding='SAME', dilations=[1, 2, 2, 1])
        expect: passes
