#!/bin/bash
# Times a whole verify against the bare command: on an empty cache, on a base never seen, and just after a dependency bump.
#   time-new-base.sh REPOSITORY FIX COMMAND BUMP
# FIX is a commit with a fix and its test. BUMP is a command that changes a dependency. COMMAND has to work on this machine too.
set -euo pipefail
repository=$1 fix=$2 command=$3 bump=$4
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
git clone --quiet --shared --no-checkout "$repository" "$scratch/tree"
cd "$scratch/tree"
TIMEFORMAT='%R s, and %U + %S s of CPU'

# lay_out commits the contract on the parent of the commit $1, after the command $2, and leaves that commit's change in the checkout.
lay_out() {
	git checkout --quiet --force --detach "$1~"
	git clean --quiet --force -d
	printf 'verification:\n  quick:\n    commands:\n      - |\n        %s\n' "$command" >.nomarmy.yml
	sh -c "$2" >/dev/null
	git add --all
	git -c user.name=benchmark -c user.email=benchmark@example.com commit --quiet --message base
	git diff --binary "$1~" "$1" | git apply
}

verify() {
	printf '%s: ' "$1"
	time { XDG_CACHE_HOME=$scratch/cache XDG_STATE_HOME=$scratch/state "${NOMARMY:-nomarmy}" verify --base HEAD --sandbox local >"$scratch/log" 2>&1 || true; }
	grep -m 2 -E '^(PASS|REVIEW|BLOCKED)|^ *(regression|revert)' "$scratch/log" || tail -n 3 "$scratch/log"
}

lay_out "$fix~" true
verify "empty cache"
sh -c "$command" >/dev/null
lay_out "$fix" true
printf 'bare command: '
time GOFLAGS=-count=1 sh -c "$command" >/dev/null
verify "new base"
lay_out "$fix" "$bump"
verify "dependency bump"
