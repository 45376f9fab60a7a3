#!/bin/sh
# The list of installed headers is closed, and installing refuses one that is not.
# Usage: header_list.sh CMAKE
set -eu
cmake=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/include" "$root/engine" "$work"

make_tree() {
  "$cmake" -Dsource_dir="$work" -Dtree="$work/tree" -P "$root/cmake/InstallHeaders.cmake"
}

make_tree
for included in '"engine/base/json.h"' '<nlohmann/json.hpp>' '<Eigen/Core>' '<unistd.h>'; do
  { cat "$root/engine/pipeline.h" && echo "#include $included"; } > "$work/engine/pipeline.h"
  if make_tree 2> "$work/errors"; then
    echo "a public header could include $included"
    exit 1
  fi
  grep -qF "$(echo "$included" | tr -d '"<>')" "$work/errors"
done
