#!/bin/sh
set -eu
GRAFT=${GRAFT:-graft}
model=$(dirname "$0")/../ranking/model
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo '# What is in it'
"$GRAFT" inspect "$model"

echo '# Its signature, as saved_model_cli shows it'
"$GRAFT" show --dir "$model" --tag_set serve --signature_def serving_default

echo '# The nodes inside its functions, once they are inlined'
"$GRAFT" rewrite "$model" -o "$work/graph.pb" --quiet
"$GRAFT" inspect "$work/graph.pb" --node logit_like
