#!/bin/sh
set -eu
GRAFT=${GRAFT:-graft}
model=$(dirname "$0")/../../tests/data/models/checkpoint/model.meta
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo '# Predict with the checkpoint'
"$GRAFT" run "$model" --feed 'x=[[1, 2, 3]]' --fetch y | tee "$work/before.txt"

echo '# Freeze it, leaving out the optimizer and the saver'
"$GRAFT" rewrite "$model" --outputs y -o "$work/frozen.pb"

echo '# Predict with the frozen graph'
"$GRAFT" run "$work/frozen.pb" --feed 'x=[[1, 2, 3]]' | tee "$work/after.txt"
cmp "$work/before.txt" "$work/after.txt"
