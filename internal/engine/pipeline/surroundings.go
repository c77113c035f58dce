package pipeline

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/verify"
)

// surround settles what the profile can talk to, all from the trusted side.
func (v *Verification) surround(change *frozen.Change, needs *harness.Plan) (verify.Surroundings, error) {
	environment, trusted := v.Contract.Environment, change.Trusted
	if _, err := fs.Stat(trusted, path.Clean(harness.ComposeFile(environment, trusted))); err != nil {
		trusted = change.Old // A job's rules are only the contract and the trust files.
	}
	beside, err := needs.Surround(environment, v.Plan.Profile, trusted)
	if err != nil {
		return verify.Surroundings{}, err
	}
	v.noteComposeEdit(change, path.Clean(harness.ComposeFile(environment, trusted)))
	access, err := v.access()
	return verify.Surroundings{
		Services: beside.Services, Wiring: len(needs.Setup), Application: beside.Application, Env: beside.Env,
		Access: access, Retention: v.Contract.Retention, Debug: os.Getenv("NOMARMY_DEBUG") == "1",
	}, err
}

func (v *Verification) noteComposeEdit(change *frozen.Change, file string) {
	edited := slices.ContainsFunc(change.Files, func(f *verify.File) bool { return slices.Contains(f.Paths(), file) })
	for _, service := range v.Contract.Environment.Services {
		if edited && service.Source == config.SourceCompose && v.Plan.Profile.NeedsServices() {
			v.notes = append(v.notes, fmt.Sprintf("the change edits %s, and the services come from the base's", file))
			return
		}
	}
}
