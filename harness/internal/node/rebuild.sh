# shellcheck shell=sh
[ -d node_modules ] || exit 0
rebuild_all && exit 0
# A manager stops at the first package that fails, so each gets its own try.
failed=
for name in $(find . -path '*/node_modules/*' -name package.json | node -e '
	const names = new Set();
	for (const file of fs.readFileSync(0, "utf8").split("\n")) {
		try {
			const { name, scripts: s = {} } = JSON.parse(fs.readFileSync(file));
			if (s.preinstall || s.install || s.postinstall || fs.existsSync(path.join(file, "../binding.gyp"))) names.add(name);
		} catch {}
	}
	console.log([...names].filter((name) => /^[@\w][\w./-]*$/.test(name)).join("\n"));
'); do
	rebuild_one "$name" >/dev/null 2>&1 || failed="$failed $name"
done
[ -z "$failed" ] || { echo "the install scripts of these packages failed:$failed"; exit 1; }
