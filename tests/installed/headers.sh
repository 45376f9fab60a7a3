#!/bin/sh
# Each header of release 0.1 compiles by itself, by both its spellings, and gives the names that it gave.
# Usage: GRAFT=INSTALLED_PROGRAM headers.sh FMT_INCLUDE_DIRECTORY
set -eu
here=$(cd "$(dirname "$0")" && pwd)
names=$here/names_0_1.txt
# The compiler looks in the current directory first, which may be a checkout.
cd "$(dirname "$GRAFT")/../include"

status=0
headers=$(awk '$1 == "header" { print $2 }' "$names")
for header in $headers; do
  program=$(awk -v wanted="$header" -f "$here/use_names.awk" "$names")
  if ! echo "$program" | "${CXX:-c++}" -std=c++20 -fsyntax-only -I. -Igraft -I"$1" -x c++ -; then
    echo "$header no longer gives what it gave in 0.1; see include/headers.txt and include/graft/release_0_1.h"
    status=1
  fi
done
exit "$status"
