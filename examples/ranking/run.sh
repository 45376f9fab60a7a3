#!/bin/sh
set -eu
GRAFT=${GRAFT:-graft}
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo '# Freeze and clean, and accept nothing short of a full check'
"$GRAFT" rewrite "$here/model" -o "$work/ranking.pbtxt" --verify require --feeds "$here/feeds.npz" \
  --audit "$work/audit.json"

echo '# Nothing of the export is left'
if grep -E 'op: "(StatefulPartitionedCall|VarHandleOp|ReadVariableOp|NoOp)"' "$work/ranking.pbtxt"; then
  exit 1
fi
"$GRAFT" inspect "$work/ranking.pbtxt"

echo '# Where an output came from'
"$GRAFT" why "$work/audit.json" logit_like

echo '# One task alone'
"$GRAFT" rewrite "$here/model" -o "$work/like.pbtxt" --outputs logit_like
