package python

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
)

//go:embed prune.py
var prune string

// resumes reports whether the install may start from the repository's last one, and add and remove only the difference.
// That takes requirements that all have a name, and no credentials.
func (b builder) resumes() bool {
	unlocked := b.manager == install.Poetry && b.r.First(b.Dir, "poetry.lock") == ""
	unnamed := slices.ContainsFunc(b.batches, func(batch *batch) bool { return slices.ContainsFunc(batch.lines, mayBuild) })
	return !unlocked && !unnamed && !b.r.Credentials.Covers(b.manager)
}

// carried names the project's folder in CacheDir.
func (b builder) carried() string { return "python/" + digest(b.home, b.Dir, string(b.manager)) }

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// create makes the environment, or takes the last one if the same interpreter made it. The link is where uv run and poetry run look.
func (b builder) create() install.Step {
	script := b.interpreter(b.r).find() + "\n" + `maker="$python $("$python" -VV)"` + "\n"
	if b.resumes() {
		script += "if " + install.Unpack(b.carried(), `"$home"`) + ` && [ "$(cat "$home/maker")" = "$maker" ]; then
	rm -f "$home/locked.txt"
	touch "$home/resumed"
else
	rm -rf "$home"
fi
`
	}
	script += `if [ ! -e "$home/resumed" ]; then
	"$python" -I -m venv "$home/venv"
	echo "$maker" >"$home/maker"
	ls "$home"/venv/lib/*/site-packages | sed -n 's/-[^-]*\.dist-info$//p' >"$home/seed.txt"
fi
ln -s "$home/venv" .venv`
	return b.step("python -m venv", install.Tooling, script+writeWire)
}

// settle drops what only the last install needed, and keeps this one for the next.
func (b builder) settle(pytest bool) install.Step {
	lists := `"$home/seed.txt" "$home/locked.txt" "$home/added.txt"`
	for i, batch := range b.batches {
		requirements, _ := b.lists(batch, i)
		lists += " " + shell.Quote(path.Base(requirements.Path))
	}
	added := ""
	if pytest {
		added = "pytest"
	}
	return b.step("remove unneeded packages", install.Build, `echo `+added+` >"$home/added.txt"
[ ! -e "$home/resumed" ] || python -I - `+lists+" <<'END'\n"+prune+"END\n"+`rm -f "$home/resumed"`+"\n"+install.Pack(b.carried(), `"$home"`))
}

// unlessDone wraps a script that fills a folder of $home, so that a carried folder which the same script filled stays as it is.
func unlessDone(folder, script string) string {
	mark := `"$home/` + folder + `/.` + digest(script) + `"`
	return `{ [ -e ` + mark + ` ] || { rm -rf "$home/` + folder + `" && ` + script + ` && touch ` + mark + `; }; }`
}
