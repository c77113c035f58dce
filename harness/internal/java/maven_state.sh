# shellcheck shell=sh
# Saves and restores a module's compiled classes. Maven goes by dates, so they come back only if all that they were made from has the same content.
# Each function takes the module's folder, and then the folders of the modules that it depends on.
state="$NOMARMY_CACHE/maven-classes"
shared=$({ javac -version 2>&1; find . \( -name pom.xml -o -name lombok.config -o -path '*/.mvn/*' \) -type f -exec sha256sum {} + | sort; } | sha256sum)
archive() {
	key=$({ echo "$shared $1"; for module; do find -L "$module/src" -path "$module/src/test" -prune -o -type f -exec sha256sum {} + 2>&1; done | sort; } | sha256sum)
	echo "$state/${key%% *}.tar"
}
restore() {
	file=$(archive "$@")
	[ ! -f "$file" ] || [ -e "$1/target" ] || tar -xmf "$file" -C "$1" || rm -rf "$1/target"
}
keep() {
	file=$(archive "$@")
	mkdir -p "$state"
	# Resources may be filtered, so each run copies them anew.
	(
		cd "$1" || exit
		find target/classes target/maven-status target/generated-sources/annotations -type f 2>/dev/null |
			while read -r made; do [ -e "src/main/resources/${made#target/classes/}" ] || echo "$made"; done | tar -cf "$file" -T -
	) || rm -f "$file"
}
