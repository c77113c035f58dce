# shellcheck shell=sh
# Each command gets a higher mark than the one before, as its hard limit on
# resident memory. Linux does not enforce that limit, every descendant inherits
# it, and none can raise it.
#
# sweep MARK SPARED kills the processes marked MARK or lower, but for those
# with a mark in SPARED. It forks nothing, so it works at the process limit.
sweep() {
	killed=' ' again=1
	while [ -n "$again" ]; do
		again=
		for dir in /proc/[0-9]*; do
			pid=${dir#/proc/} hard=unlimited
			case $killed in *" $pid "*) continue ;; esac
			while read -r _ name _ _ limit _; do
				if [ "$name" = resident ]; then hard=$limit; break; fi
			done <"$dir/limits" || continue
			if [ "$hard" = unlimited ] || [ $((hard / 1024)) -gt "$1" ]; then continue; fi
			case " $2 " in *" $((hard / 1024)) "*) continue ;; esac
			kill -9 "$pid" || :
			killed="$killed$pid " again=1
		done
	done 2>/dev/null
}
