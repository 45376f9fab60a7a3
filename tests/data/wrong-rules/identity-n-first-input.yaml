pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: identity-n-first-input
    description: Forgets the ports.
    match: n = IdentityN([a, _b])
    replace: |
      n:0 = a
      n:1 = a
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          n = IdentityN([a, Identity(a)])
          y = Sub(n:0, n:1)
        expect: y = Sub(a, a)
