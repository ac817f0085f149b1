#!/usr/bin/env bash
# Runs an installed copy's demo, and checks that it decrypts, stores, serves its dashboard and stops cleanly.
#
#   deploy/check-demo.sh node_modules/.bin/a2a-debugger
#   deploy/check-demo.sh docker run --rm --read-only --network host a2a-debugger
set -euo pipefail

log=$(mktemp)
"$@" demo --ui 0 >"$log" 2>&1 &
demo=$!
trap 'status=$?; kill "$demo" 2>/dev/null || true; ((status == 0)) || tail -n 5 "$log" >&2; rm "$log"' EXIT

until jq -se 'any(.protocol == "envelope" and .payload.sku) and any(.state == "input-required")' "$log" &>/dev/null; do
  kill -0 "$demo"
  ((SECONDS < 60))
  sleep 1
done

dashboard=$(jq -r 'select(.event == "ready").ui' "$log")
script=$(curl -fsS "$dashboard/" | grep -o '/_next/static/[^"]*\.js' | sed -n 1p)
curl -fsS -o /dev/null "$dashboard$script"

kill "$demo"
wait "$demo"
jq -se 'all(.type != "log" or .level == "info")' "$log" >/dev/null
echo 'The demo runs, with its dashboard.'
