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
          n = IdentityN([[1.0, 2.0], [1.0, 2.0]])
          y = Sub(n:0, n:1)
        expect: y = Sub([1.0, 2.0], [1.0, 2.0])
