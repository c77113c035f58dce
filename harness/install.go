package harness

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/sandbox"
)

// installs returns the harness's own installs, each with the files that gave the harness away.
func (h Harness) installs(r install.Request) []config.Install {
	all := slices.Clone(h.Install)
	for i := range all {
		all[i].Files = slices.Concat(all[i].Files, h.detected(r))
	}
	return all
}

// addInstalls adds the steps that a user wrote, and returns the rest of what they ask for.
func (p *draft) addInstalls(owner string, installs []config.Install, env map[string]string) (part install.Plan) {
	for i, own := range installs {
		part.Path = []string{sandbox.DepsDir + "/bin"}
		if packages := strings.Join(own.Tools, " "); packages != "" {
			part.Require(sandbox.Tool{Name: packages, Conda: packages})
		}
		if own.Run == "" {
			continue
		}
		var paths []string
		for _, glob := range own.Files {
			// A path such as app/[id]/deps.txt is also a glob, for other files.
			paths = slices.Concat(paths, []string{path.Clean(glob)}, p.request.Glob(".", path.Clean(glob)), p.request.Below(path.Clean(glob)))
		}
		name := fmt.Sprintf("%s, install %d", owner, i+1)
		p.addSteps([]install.Step{{Name: name, Phase: install.Build, Dir: ".", Script: own.Run, Inputs: p.request.Runnable(paths...)}})
		p.Recipe.Steps[len(p.Recipe.Steps)-1].Env = env
	}
	return part
}
