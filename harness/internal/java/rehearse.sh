# shellcheck shell=sh
# Surefire fetches its provider only once it has a test class to run.
copy=$(mktemp -d)
find . \( -name pom.xml -o -path '*/.mvn/*' \) -type f -exec cp --parents -t "$copy" {} +
cd "$copy" || exit
find . -name pom.xml | while read -r pom; do
	mkdir -p "${pom%/*}/src/main/java" "${pom%/*}/src/test/java"
	echo 'class Rehearsal {}' >"${pom%/*}/src/main/java/Rehearsal.java"
	echo 'public class RehearsalTest {}' >"${pom%/*}/src/test/java/RehearsalTest.java"
done
# A plugin that wants the real sources stops the lifecycle, so then the goals that matter run alone.
status=0
mvn --batch-mode --quiet --fail-at-end test || {
	mvn --batch-mode --quiet --fail-never dependency:resolve-plugins
	mvn --batch-mode --quiet --fail-at-end resources:resources compiler:compile compiler:testCompile surefire:test
} || status=$?
find "$NOMARMY_DEPS/maven" \( -name _remote.repositories -o -name '*.lastUpdated' \) -delete
rm -rf "$copy"
exit $status
