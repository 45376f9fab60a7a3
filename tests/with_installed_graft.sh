#!/bin/sh
# Installs a build under a temporary prefix, and runs a command with GRAFT naming the installed program.
# Usage: with_installed_graft.sh BUILD_DIRECTORY COMMAND...
set -eu
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
cmake --install "$1" --prefix "$prefix" > /dev/null
shift
GRAFT=$prefix/bin/graft "$@"
