# shellcheck shell=sh
# Saves and restores compiled classes with Gradle's record of them, in the archive that $1 names.
# Gradle compares them with their sources by content, once its hashes by date and size are gone. No test has run by then.
state="$NOMARMY_CACHE/$1"
# Gradle's analysis of the class path goes by content too, and takes longer to make again than an edit takes to compile.
analysis="$state.analysis"
restore() {
	[ ! -f "$state" ] || tar -xmf "$state" --skip-old-files || true
	[ ! -f "$analysis" ] || tar -xf "$analysis" -C "$GRADLE_USER_HOME" || rm -rf "$GRADLE_USER_HOME"/caches/*/javaCompile || true
}
keep() {
	mkdir -p "${state%/*}"
	find . -type d \( -name .gradle -o -path '*/build/classes' -o -path '*/build/generated' -o -path '*/build/tmp' -o -path '*/build/kotlin' \) \
		! -path '*/src/*' -prune | tar -cf "$state" --exclude=fileHashes --exclude=checksums -T - || rm -f "$state"
	(cd "$GRADLE_USER_HOME" && tar -cf "$analysis" caches/*/javaCompile 2>/dev/null) || rm -f "$analysis"
}
