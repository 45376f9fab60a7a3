#!/bin/sh
set -eu
GRAFT=${GRAFT:-graft}
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME="$work/cache"

platform_git() {
  GIT_CONFIG_GLOBAL=/dev/null git -C "$work/platform" -c user.name=platform -c user.email=platform@example.invalid "$@"
}

echo '# The platform team publishes its pack'
mkdir "$work/platform" "$work/ranking"
cp "$here/fusions.yaml" "$work/platform/pack.yaml"
platform_git init --quiet --initial-branch=main
platform_git add pack.yaml
platform_git commit --quiet --message 'Fuse dense layers'
platform_git tag v1.4.0

echo '# The ranking team imports it, and pins what it got'
pack=$work/ranking/serving.yaml
sed "s|PLATFORM_URL|file://$work/platform|" "$here/serving.yaml" >"$pack"
"$GRAFT" packs lock "$pack"
cat "$work/ranking/serving.lock"

echo '# A locked run needs the repository no more'
rm -rf "$work/platform"
"$GRAFT" rewrite "$here/../ranking/model" --rules "$pack" --locked -o "$work/graph.pb" >"$work/summary"
cat "$work/summary"
grep -q 'fuse-matmul-relu  *2 ' "$work/summary"
if grep -q fuse-matmul-bias "$work/summary"; then exit 1; fi

echo '# A pack that has changed since is refused'
echo '# An edit' >>"$pack"
if "$GRAFT" lint "$pack" --locked; then exit 1; fi
