package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const encodingAttribute = "working-tree-encoding"

// conversionsOut are the files that a checkout holds with other line ends or in another encoding than git does.
type conversionsOut struct {
	dir string
	// files maps their paths to their content in dir.
	files map[string]string
	// sizes has those, and the files in LFS.
	sizes map[string]int64
}

func (c conversionsOut) content(name string, stored []byte) ([]byte, error) {
	if c.files[name] == "" {
		return stored, nil
	}
	return os.ReadFile(c.files[name])
}

func (c conversionsOut) resize(files []tracked) {
	for i, file := range files {
		if size, ok := c.sizes[file.Path]; ok {
			files[i].size = size
		}
	}
}

func (c conversionsOut) discard() {
	_ = os.RemoveAll(c.dir) // It goes with the store in any case.
}

// convertOut has git convert the wanted files by the attributes among all. The
// scratch repository knows no filter, and none of the operator's attributes.
func (s *Store) convertOut(ctx context.Context, all, wanted []tracked) (c conversionsOut, err error) {
	rules, err := s.convertingRules(all)
	if err != nil || len(rules) == 0 || len(wanted) == 0 {
		return c, err
	}
	if c.dir, err = os.MkdirTemp(s.dir, "convert-"); err != nil {
		return c, unwritable(err)
	}
	view := s.scratch.With("GIT_WORK_TREE="+c.dir, "GIT_INDEX_FILE="+filepath.Join(c.dir, "index"))
	view.Dir, view.Config = c.dir, append(slices.Clone(view.Config), "core.bare=false", "core.eol=lf")
	if err := view.stage(ctx, rules); err != nil {
		return c, err
	}
	converted, lfs, err := view.sortByAttributes(ctx, wanted)
	if err != nil {
		return c, err
	}
	c.files, c.sizes = map[string]string{}, map[string]int64{}
	for _, file := range lfs {
		c.sizes[file.Path] = s.lfsSize(file)
	}
	if len(converted) == 0 {
		return c, nil
	}
	if err := view.stage(ctx, converted); err != nil {
		return c, err
	}
	// Under --temp, no file is written under a name that the change chose.
	out, err := view.Feed(ctx, terminated(trackedPaths(converted)), "checkout-index", "--temp", "-z", "--stdin")
	for _, line := range fields(out) {
		temp, name, _ := strings.Cut(line, "\t")
		info, err := os.Stat(filepath.Join(c.dir, temp))
		if err != nil {
			return c, err
		}
		c.files[name], c.sizes[name] = filepath.Join(c.dir, temp), info.Size()
	}
	return c, err
}

// convertingRules returns the attribute files, or none where they convert nothing, as is usual.
func (s *Store) convertingRules(all []tracked) (rules []tracked, err error) {
	converts := false
	for _, file := range all {
		if !strings.HasSuffix(file.Path, AttributesFile) || path.Base(file.Path) != AttributesFile || !file.Mode.FileMode().IsRegular() {
			continue
		}
		text, err := s.Blob(file.ID, NoLimit)
		if err != nil {
			return nil, err
		}
		rules = append(rules, file)
		for _, word := range []string{"eol=crlf", encodingAttribute, "filter=lfs"} {
			converts = converts || bytes.Contains(text, []byte(word))
		}
	}
	if !converts {
		return nil, nil
	}
	return rules, nil
}

func (c Command) stage(ctx context.Context, files []tracked) error {
	var list []byte
	for _, file := range files {
		list = fmt.Appendf(list, "%o %s\t%s\x00", file.Mode, file.ID, file.Path)
	}
	_, err := c.Feed(ctx, list, "update-index", "-z", "--index-info")
	return err
}

func (c Command) sortByAttributes(ctx context.Context, files []tracked) (converted, lfs []tracked, err error) {
	const fieldsEach = 9 // a path, a name and a value, for each of three attributes
	out, err := c.Feed(ctx, terminated(trackedPaths(files)), "check-attr", "--cached", "-z", "--stdin", "filter", "eol", encodingAttribute)
	items := strings.Split(string(out), "\x00")
	for i := 0; i < len(files) && len(items) >= fieldsEach; i, items = i+1, items[fieldsEach:] {
		switch filter, eol, encoding := items[2], items[5], items[8]; {
		case !files[i].Mode.FileMode().IsRegular():
		case filter == "lfs":
			lfs = append(lfs, files[i])
		case eol == "crlf", encoding != "unspecified" && encoding != "unset":
			converted = append(converted, files[i])
		}
	}
	return converted, lfs, err
}

// lfsSize is the size of what [Store.Content] gives for a file.
func (s *Store) lfsSize(file tracked) int64 {
	pointer, _ := s.Blob(file.ID, maxLFSPointer) // A larger file is no pointer.
	if object, ok := lfsObject(pointer); ok {
		if info, err := os.Stat(filepath.Join(s.repo.CommonDir, object)); err == nil {
			return info.Size()
		}
	}
	return file.size
}

func trackedPaths(files []tracked) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// Decoder returns what undoes the working-tree-encoding that tree's attributes give any of paths.
// A file that is not in its encoding stays as it is.
func (s *Store) Decoder(ctx context.Context, tree ID, paths []string) (func(path string, data []byte) []byte, error) {
	view, err := s.ruleView(tree, AttributesFile, paths)
	if err != nil {
		return nil, err
	}
	// Unlike the real repository, the scratch one knows no filter.
	view = view.With(s.scratch.Env...)
	view.Config = append(view.Config, s.scratch.Config...)
	converted, err := view.conversions(ctx, paths)
	return func(path string, data []byte) []byte {
		if !converted.rewritten[path] {
			return data
		}
		id, err := view.Feed(ctx, data, "hash-object", "-w", "--stdin", "--path", path)
		if err != nil {
			return data
		}
		if decoded, err := s.Blob(ID(bytes.TrimSpace(id)), NoLimit); err == nil {
			return decoded
		}
		return data
	}, err
}
