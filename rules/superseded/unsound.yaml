# The files beside this one are released versions of built-in packs, as NAME@VERSION.yaml. Lock files pin
# them by hash, so they never change. Those of their rules that can give a wrong model are listed here,
# and graft warns whoever still loads one.
format_version: 1
rules:
  - rule: batch-norm/move-scale-before-bias
    version: "<1.1.0"
    reason: in float16, the scaled product can overflow before the bias is added
  - rule: constfold/fold-constants
    version: "<1.1.0"
    reason: it folds the quantization of weights away, with the ranges that converters need
  - rule: convolutions/fold-padding-into-conv
    version: "<1.1.0"
    reason: without oneDNN, its result can abort on an empty image
  - rule: fuse-cpu/fuse-matmul-bias
    version: "<1.1.0"
    reason: its result loses the bias when an input of unknown width is empty
  - rule: fuse-cpu/fuse-matmul-bias-activation
    version: "<1.1.0"
    reason: its result loses the bias when an input of unknown width is empty
  - rule: strip-training/drop-dropout
    version: "<1.1.0"
    reason: it may take a factor of the model's own for the dropout's scale, and remove it
