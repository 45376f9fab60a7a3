pack: cleanup
version: 1.0.0
description: Removes what exporting and inlining leave behind. Changes no bit of any result.
rules:
  - id: strip-call-control-nodes
    description: Inlining ties a call's whole body to all its inputs, which blocks running a subgraph.
    match: n = NoOp()
    where: matches(n.name, '(input|output)_control_node')
    replace: drop(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          b = Placeholder(dtype=float32, shape=[2])
          input_control_node = NoOp(^a, ^b)
          y = Neg(a, ^input_control_node)
        expect: y = Neg(a)
      - given: |
          p = Placeholder(dtype=bool, shape=[])
          s = Switch(p, p)
          taken = Identity(s:1)
          input_control_node = NoOp(^taken)
          y = Merge(Const(^input_control_node, value=true), s:0)
        expect: unchanged

  - id: drop-noop
    description: A NoOp that orders no side effect and carries no branch does nothing.
    match: n = NoOp()
    replace: drop(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          n = NoOp(^a)
          y = Neg(a, ^n)
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          check = CheckNumerics(a, message='a')
          n = NoOp(^check)
          y = Neg(a, ^n)
        expect: unchanged

  - id: drop-control-edges
    description: A control edge is needless when the node's other inputs already imply all that it carries.
    match: n = _(...)
    where: len(needless_controls(n)) > 0
    replace: drop_controls(n, needless_controls(n))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          unused = Exp(a)
          y = Neg(a, ^unused)
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          check = CheckNumerics(a, message='a')
          y = Neg(a, ^check)
        expect: unchanged

  - id: bypass-noop
    description: The consumers of a NoOp that must be waited for can wait for its inputs instead.
    match: n = NoOp()
    replace: bypass(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          check = CheckNumerics(a, message='a')
          n = NoOp(^check)
          y = Neg(a, ^n)
        expect: |
          check = CheckNumerics(a, message='a')
          y = Neg(a, ^check)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          check = CheckNumerics(a, message='a')
          done = NoOp(^check)
          y = Neg(a)
        outputs: [y, done]
        expect: unchanged

  - id: bypass-identity-n
    description: An IdentityN only forwards its inputs.
    match: n = IdentityN(...)
    replace: bypass(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          b = Placeholder(dtype=float32, shape=[2])
          n = IdentityN([a, b])
          y = Sub(n:1, n:0)
        expect: y = Sub(b, a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          b = Placeholder(dtype=float32, shape=[2])
          n = IdentityN([a, b])
        outputs: ['n:0', 'n:1']
        expect: unchanged

  - id: bypass-identity
    description: An Identity only forwards its input, so chains of them collapse.
    match: n = Identity(x)
    replace: n = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Relu(Identity(Identity(a)))
        expect: y = Relu(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Identity(a)
        expect: unchanged

  - id: merge-duplicates
    description: Two pure nodes with the same op, attributes and inputs have the same outputs.
    match: n = _(...)
    where: twin(n) and n.op != 'Identity'
    replace: n = twin(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Sub(Exp(a), Exp(a))
        expect: |
          e = Exp(a)
          y = Sub(e, e)
      - given: |
          size = Const(value=[2], dtype=int32)
          y = Sub(RandomUniform(size, dtype=float32), RandomUniform(size, dtype=float32))
        expect: unchanged
