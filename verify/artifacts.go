package verify

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/nomarmy/nomarmy/sandbox"
)

// Limits on the files kept from one run.
const (
	maxArtifacts     = 200
	maxArtifactBytes = 50 << 20
)

// collectArtifacts copies out the matching files that the run wrote.
func (p Plan) collectArtifacts(ctx context.Context, box sandbox.Sandbox, v *Verification) error {
	if len(p.Artifacts) == 0 || p.ArtifactDir == "" {
		return nil
	}
	copied, err := p.copyOut(ctx, box, "artifacts", p.Artifacts)
	v.Artifacts, v.ArtifactsCapped, v.Notes = append(v.Artifacts, copied.names...), copied.capped, append(v.Notes, copied.notes...)
	if len(copied.names) > 0 {
		v.ArtifactDir = p.ArtifactDir
	}
	return err
}

// copiedFiles are what was taken out of a sandbox.
type copiedFiles struct {
	// names are relative to ArtifactDir.
	names  []string
	notes  []string
	capped bool
}

func (p Plan) copyOut(ctx context.Context, box sandbox.Sandbox, folder string, globs []string) (h copiedFiles, err error) {
	changes, err := box.Changes(ctx)
	if err != nil {
		return h, err
	}
	paths, capped := chooseArtifacts(changes.Written, globs)
	if h.capped = capped; capped {
		h.notes = append(h.notes, "artifacts past the cap of 200 files or 50 MB were left out")
	}
	if len(paths) == 0 {
		return h, nil
	}
	if err := os.MkdirAll(p.ArtifactDir, 0o700); err != nil {
		return h, err
	}
	root, err := os.OpenRoot(p.ArtifactDir)
	if err != nil {
		return h, err
	}
	defer root.Close()
	err = box.Read(ctx, paths, func(file sandbox.File) error {
		if p.holdsCredential(file) {
			h.notes = append(h.notes, "the artifact "+file.Path+" was dropped, since it holds a credential")
			return nil
		}
		name := path.Join(folder, file.Path)
		h.names = append(h.names, name)
		return errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, file.Data, 0o600))
	})
	return h, err
}

func (p Plan) holdsCredential(file sandbox.File) bool {
	if p.runContext.redactor.Holds([]byte(file.Path)) || p.runContext.redactor.Holds(file.Data) {
		return true
	}
	text := file.Path + "\n" + string(file.Data)
	return p.runContext.masker.Mask(text) != text
}

func makeParent(file string) error { return os.MkdirAll(filepath.Dir(file), 0o700) }

func chooseArtifacts(written []sandbox.Entry, globs []string) (paths []string, capped bool) {
	var size int64
	for _, entry := range slices.SortedFunc(slices.Values(written), func(a, b sandbox.Entry) int { return strings.Compare(a.Path, b.Path) }) {
		matches := slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, entry.Path) })
		switch {
		case !matches || !entry.Mode.IsRegular():
		case len(paths) == maxArtifacts || size+entry.Size > maxArtifactBytes:
			capped = true
		default:
			paths, size = append(paths, entry.Path), size+entry.Size
		}
	}
	return paths, capped
}
