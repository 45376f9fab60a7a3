pack: default
version: 1.0.0
description: What runs when no pack is named. Bit-exact, apart from evaluating constants.
imports:
  - cleanup
  - constfold
