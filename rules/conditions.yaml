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

  - id: resolve-case
    description: A Case on a constant is a call of one branch; an index out of range takes the last.
    match: n = Case|StatelessCase(const i, xs..., Tout=types, branches=fs)
    where: i.rank == 0
    replace: n = StatefulPartitionedCall(xs, f=fs[i.value if i.value in range(len(fs)) else -1], Tout=types)

  - id: inline-call
    description: A call computes what its function's body does.
    match: n = PartitionedCall|StatefulPartitionedCall(...)
    replace: inline(n)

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
