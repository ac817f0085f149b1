#!/usr/bin/env bash
# Installs the package into an empty project outside the checkout, with the Node on PATH, and runs its demo there.
#
#   deploy/check-package.sh pack    from the tarball of `npm pack`, after `npm ci`
#   deploy/check-package.sh git     from the last commit, by a local git URL
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

case ${1:-} in
pack)
  (cd "$checkout" && npm pack --pack-destination "$scratch")
  source=$(echo "$scratch"/*.tgz)
  ;;
git) source=git+file://$checkout ;;
*) echo "Usage: $0 pack|git" >&2 && exit 2 ;;
esac

echo '{"private": true}' >package.json
npm install --no-audit --no-fund "$source"
if [[ -e node_modules/next || -e node_modules/typescript ]]; then
  echo 'Development dependencies were installed.' >&2
  exit 1
fi
"$checkout/deploy/check-demo.sh" node_modules/.bin/a2a-debugger
