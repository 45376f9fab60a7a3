pack: conditions
version: 1.0.0
description: Resolves conditionals whose condition is a constant.
rules:
  - id: resolve-switch
    description: A Switch on a constant always takes the same side, and the other never runs.
    match: s = Switch|RefSwitch(_, const _predicate)
    replace: resolve_switch(s)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          s = Switch(a, true)
          y = Merge(Neg(s:0), Exp(s:1))
        expect: y = Identity(Exp(Identity(a)))
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          p = Placeholder(dtype=bool, shape=[])
          s = Switch(a, p)
          y = Merge(Neg(s:0), Exp(s:1))
        expect: unchanged

  - id: resolve-if
    description: An If on a constant is a call of one branch.
    match: n = If|StatelessIf(const p, xs..., Tout=types, then_branch=yes, else_branch=no)
    where: p.rank == 0
    replace: n = StatefulPartitionedCall(xs, f=yes if p.value else no, Tout=types)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = If(false, [a], Tout=[float32], then_branch='negated', else_branch='absolute')
        functions: &branches
          negated: x = Placeholder(dtype=float32); Neg(x)
          absolute: x = Placeholder(dtype=float32); Abs(x)
        expect: y = StatefulPartitionedCall([a], f='absolute', Tout=[float32])
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          p = Placeholder(dtype=bool, shape=[])
          y = If(p, [a], Tout=[float32], then_branch='negated', else_branch='absolute')
        functions: *branches
        expect: unchanged

  - id: resolve-case
    description: A Case on a constant is a call of one branch; an index out of range takes the last.
    match: n = Case|StatelessCase(const i, xs..., Tout=types, branches=fs)
    where: i.rank == 0
    replace: n = StatefulPartitionedCall(xs, f=fs[i.value if i.value in range(len(fs)) else -1], Tout=types)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Case(0, [a], Tout=[float32], branches=['negated', 'absolute'])
        functions: *branches
        expect: y = StatefulPartitionedCall([a], f='negated', Tout=[float32])
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Case(-2, [a], Tout=[float32], branches=['negated', 'absolute'])
        functions: *branches
        expect: y = StatefulPartitionedCall([a], f='absolute', Tout=[float32])
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          i = Placeholder(dtype=int32, shape=[])
          y = Case(i, [a], Tout=[float32], branches=['negated', 'absolute'])
        functions: *branches
        expect: unchanged

  - id: inline-call
    description: A call computes what its function's body does.
    match: n = PartitionedCall|StatefulPartitionedCall(...)
    replace: inline(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Exp(PartitionedCall([a], f='negated', Tout=[float32]))
        functions: *branches
        expect: |
          ready = NoOp(^a)
          y = Exp(Identity(Neg(Identity(a, ^ready))))
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          p = Placeholder(dtype=bool, shape=[])
          y = If(p, [a], Tout=[float32], then_branch='negated', else_branch='absolute')
        functions: *branches
        expect: unchanged

  - id: resolve-select
    description: A Select whose condition is the same everywhere gives one of its operands.
    match: y = Select|SelectV2(const c, a, b)
    where:
      - c.size > 0 and (all(c) or not any(c))
      - (y.op == 'Select' or broadcasts_into(c, a if all(c) else b))
      - (y.op == 'Select' or (broadcasts_into(b, a) if all(c) else broadcasts_into(a, b)))
    replace: y = a if all(c) else b
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(SelectV2(false, 0.0, Exp(a)))
        expect: y = Neg(Exp(a))
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(SelectV2([true, false], 0.0, Exp(a)))
        expect: unchanged
