# The files beside this one are released versions of built-in packs, as NAME@VERSION.yaml. Lock files pin
# them by hash, so they never change. Those of their rules that can give a wrong model are listed here,
# and graft warns whoever still loads one. An entry looks like this:
#
#   - rule: PACK/ID
#     version: "<1.1.0"
#     reason: it drops the cast even when that rounds
format_version: 1
rules: []
