# shellcheck shell=sh disable=SC2154,SC2094 # The step sets $home, and lines.txt is only read in the loop.
pip_each() {
	list=$1 failed=
	shift
	pip install -r "$list" "$@" && return 0
	sed -e :a -e '/\\$/{N;s/\\\n//;ba' -e '}' "$list" | sed -E '/^ *(#|$)/d' >"$home/lines.txt"
	while read -r line; do
		case $line in -e*) ;; -*) continue ;; esac
		{ grep '^-[^e]' "$home/lines.txt" || true; printf '%s\n' "$line"; } >"$home/one.txt"
		pip install -r "$home/one.txt" "$@" >/dev/null 2>&1 </dev/null || failed="$failed ${line%% *}"
	done <"$home/lines.txt"
	[ -z "$failed" ] || { echo "these packages could not be installed:$failed"; return 1; }
}
