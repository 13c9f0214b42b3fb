#!/usr/bin/env bash
# Starts the rig and runs the tests that need it. Arguments go to `go test`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
endpoints=$(test/rig/scripts/rig-up.sh)
eval "$endpoints"

test_package() {
  local package=${*: -1} pattern=.
  # With a file tagged !rig, the package's tests take their engine from the tag, so all of them run again.
  if ! grep -q '^//go:build !rig' "$package"/*_test.go; then
    pattern="^($(grep -hoE '^func Test\w+' $(grep -l '^//go:build rig' "$package"/*_test.go) | cut -c6- | paste -sd'|'))\$"
  fi
  go test -tags rig -count=1 -run "$pattern" "$@" || return
  if grep -q 'testbed\.OnRig' "$package"/*_test.go; then
    echo "$package, with the local engine:"
    RIG_ENGINE=local go test -tags rig -count=1 -run "$pattern" "$@"
  fi
}
export -f test_package

# Four at a time, since a test spends much of its time waiting to poll.
grep -rl --include='*_test.go' '^//go:build rig' . | xargs -n1 dirname | sort -u |
  xargs -n1 -P4 bash -c 'test_package "$@"' test_package "$@"
