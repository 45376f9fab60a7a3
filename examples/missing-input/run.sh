#!/bin/sh
set -eu
GRAFT=${GRAFT:-graft}
model=$(dirname "$0")/classifier.pbtxt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo '# The graph takes no input, so it always gives one answer'
"$GRAFT" run "$model"

echo '# The tensor that should have been the input'
"$GRAFT" inspect "$model" --node scaled

echo '# Cut there, for any number of pictures, and give it a better name'
"$GRAFT" rewrite "$model" --inputs 'scaled=float32[?,3]' --rename scaled=colour -o "$work/classifier.pb"

echo '# Red is warm and blue is cold'
"$GRAFT" run "$work/classifier.pb" --feed 'colour=[[1, 0, 0], [0, 0, 1]]'
