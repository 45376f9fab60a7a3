#!/bin/sh
# GRAFT is an installed program: the library is looked for under the same prefix.
set -eu
prefix=$(cd "$(dirname "$(command -v "${GRAFT:-graft}")")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake -S "$(dirname "$0")" -B "$work/build" -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$work/build"
"$work/build/example" "$work/files"
