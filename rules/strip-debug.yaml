pack: strip-debug
version: 1.0.0
description: Removes assertions, numeric checks and printing. A run that they would have stopped now goes on.
rules:
  - id: drop-assertions
    description: An Assert that holds, and a print, change no value.
    match: n = Assert|PrintV2(...)
    replace: bypass(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[])
          check = Assert(Less(a, 1e30), [a])
          y = Neg(a, ^check)
        expect: y = Neg(a)
      - description: The assertion was asked for as an output.
        given: |
          a = Placeholder(dtype=float32, shape=[])
          check = Assert(Less(a, 1e30), [a])
          y = Neg(a)
        outputs: [y, check]
        expect: unchanged

  - id: bypass-checks
    description: These look at their first input and forward it.
    match: y = CheckNumerics|CheckNumericsV2|Print|DebugIdentityV2(x, ...)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Print(CheckNumerics(a, message='a'), [Shape(a)]))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[?])
          y = Neg(EnsureShape(a, shape=[?]))
        expect: unchanged
