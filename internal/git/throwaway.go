package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// Dir is a checkout's git folder, and IndexFile its index.
	Dir       = ".git"
	IndexFile = Dir + "/index"

	branchFile = Dir + "/refs/heads/main"
	// signature is fixed, so that the same tree always gives the same commit.
	signature = "nomArmy <nomarmy@localhost> 1577836800 +0000"
	// throwawayConfig has git compare only a file's size and the second of its date, which an index can know in advance.
	throwawayConfig = `[core]
	repositoryformatversion = %s
	filemode = true
	bare = false
	checkStat = minimal
	trustctime = false
[gc]
	auto = 0
[maintenance]
	auto = false
[user]
	name = nomArmy
	email = nomarmy@localhost
`
)

// A Throwaway is a repository for a sandbox, with one tree as its first commit. It
// has no history, remote or setting of the real one. It is safe for concurrent use.
type Throwaway struct {
	store        *Store
	tree, commit ID
	tag          string
	// tracked is in the index's order.
	tracked   []tracked
	converted conversionsOut
}

// A tracked file has the size that it takes in a checkout.
type tracked struct {
	Entry
	size int64
	// laid is true for a file that a variant wrote.
	laid bool
}

// NearestTag returns the name of the nearest tag at or before a commit, or "".
func (s *Store) NearestTag(ctx context.Context, commit ID) string {
	name, err := s.repo.Line(ctx, "describe", "--tags", "--abbrev=0", string(commit))
	if err != nil || strings.ContainsAny(name, " \n") {
		return ""
	}
	return name
}

// NewThrowaway commits a tree. tag, unless it is empty, names that commit.
func (s *Store) NewThrowaway(ctx context.Context, tree ID, tag string) (*Throwaway, error) {
	out, err := s.scratch.Output(ctx, "ls-tree", "-r", "-z", "--long", string(tree))
	if err != nil {
		return nil, err
	}
	t := &Throwaway{store: s, tree: tree, tag: tag}
	for _, line := range fields(out) {
		head, name, _ := strings.Cut(line, "\t")
		words := strings.Fields(head)
		size, _ := strconv.ParseInt(words[3], 10, 64) // A submodule has none.
		t.tracked = append(t.tracked, tracked{Entry: Entry{name, parseMode(words[0]), ID(words[2])}, size: size})
	}
	if t.converted, err = s.convertOut(ctx, t.tracked, t.tracked); err != nil {
		return nil, err
	}
	t.converted.resize(t.tracked)
	t.commit, err = t.writeCommit(tree, "Base")
	return t, err
}

func (t *Throwaway) writeCommit(tree ID, message string) (ID, error) {
	text := "tree " + string(tree) + "\n"
	if t.commit != "" {
		text += "parent " + string(t.commit) + "\n"
	}
	return t.store.write("commit", fmt.Appendf(nil, "%sauthor %s\ncommitter %[2]s\n\n%s\n", text, signature, message))
}

// Walk is [Store.Walk] with the tree's attributes applied, followed by the git folder.
func (t *Throwaway) Walk(ctx context.Context, visit func(Entry, []byte) error) error {
	err := t.store.Walk(ctx, Entry{Mode: ModeTree, ID: t.tree}, func(entry Entry, data []byte) error {
		data, err := t.converted.content(entry.Path, data)
		if err != nil {
			return err
		}
		return visit(entry, data)
	})
	if err != nil {
		return err
	}
	files, err := t.gitFiles()
	for _, file := range files {
		err = cmp.Or(err, visit(file.Entry, file.Data))
	}
	return cmp.Or(err, t.walkPacks(ctx, visit))
}

// A File is an entry with its content.
type File struct {
	Entry
	Data []byte
}

func gitFile(name string, data []byte) File { return File{Entry{Path: name, Mode: ModeFile}, data} }

func (t *Throwaway) gitFiles() ([]File, error) {
	config := fmt.Sprintf(throwawayConfig, "0")
	if format := t.store.repo.objectFormat; format != "sha1" {
		config = fmt.Sprintf(throwawayConfig, "1") + "[extensions]\n\tobjectformat = " + format + "\n"
	}
	files := []File{
		gitFile(Dir+"/HEAD", []byte("ref: refs/heads/main\n")), gitFile(Dir+"/config", []byte(config)),
		gitFile(branchFile, []byte(t.commit+"\n")), gitFile(IndexFile, t.store.encodeIndex(t.tracked, time.Time{}, time.Time{})),
		{Entry: Entry{Path: Dir + "/hooks", Mode: ModeTree}}, {Entry: Entry{Path: Dir + "/info", Mode: ModeTree}},
	}
	if t.tag == "" {
		return files, nil
	}
	// Only an annotated tag serves a plain git describe.
	tag, err := t.store.write("tag", fmt.Appendf(nil, "object %s\ntype commit\ntag %s\ntagger %s\n\n%[2]s\n", t.commit, t.tag, signature))
	if err != nil {
		return nil, err
	}
	object, err := t.store.looseFile(tag)
	return append(files, object, gitFile(Dir+"/refs/tags/"+t.tag, []byte(tag+"\n"))), err
}

// walkPacks gives the commit's objects. The real repository's packed bytes are reused, but no delta against anything else.
func (t *Throwaway) walkPacks(ctx context.Context, visit func(Entry, []byte) error) error {
	dir, err := os.MkdirTemp(t.store.dir, "packs-")
	if err != nil {
		return unwritable(err)
	}
	defer os.RemoveAll(dir)
	_, err = t.store.scratch.Feed(ctx, []byte(t.commit+"\n"), "pack-objects", "--revs", "--quiet", "--window=0", "--compression=1",
		"--no-use-bitmap-index", "--delta-base-offset", "--max-pack-size=64m", filepath.Join(dir, "pack"))
	if err != nil {
		return err
	}
	packs, err := os.ReadDir(dir)
	for i := 0; err == nil && i < len(packs); i++ {
		var data []byte
		if data, err = os.ReadFile(filepath.Join(dir, packs[i].Name())); err == nil {
			err = visit(Entry{Path: Dir + "/objects/pack/" + packs[i].Name(), Mode: ModeFile}, data)
		}
	}
	return err
}

// looseFile returns an object that this store wrote.
func (s *Store) looseFile(id ID) (File, error) {
	name := path.Join("objects", string(id[:2]), string(id[2:]))
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	return gitFile(path.Join(Dir, name), data), err
}

// A Variant is a second commit, as the files to lay over a [Throwaway] to check it out.
type Variant struct {
	Files   []File
	store   *Store
	tracked []tracked
}

// Index returns the index, for the dates of the first commit's files and of the variant's. Zero ones have git read every file.
func (v Variant) Index(base, laid time.Time) File {
	return gitFile(IndexFile, v.store.encodeIndex(v.tracked, base, laid))
}

// Commit removes paths, then writes files as git stores them. It costs little more than the index, however large the tree.
func (t *Throwaway) Commit(ctx context.Context, remove []string, write []File) (Variant, error) {
	s, v := t.store, Variant{store: t.store}
	var edits []Entry
	for _, name := range remove {
		edits = append(edits, Entry{Path: name})
	}
	written := map[string]File{}
	for _, file := range write {
		if file.Mode == ModeTree {
			v.Files = append(v.Files, file)
			continue
		}
		id, err := s.WriteBlob(file.Data)
		if err != nil {
			return v, err
		}
		file.ID = id
		edits, written[file.Path] = append(edits, file.Entry), file
	}
	tree, err := s.Edit(t.tree, edits)
	if err != nil {
		return v, err
	}
	deltas, err := s.differences(nil, new(maxCompared), "", t.tree, tree)
	if err != nil {
		return v, err
	}
	v.tracked = t.trackedAfter(deltas, written)
	if err := t.checkOut(ctx, &v, deltas, written); err != nil {
		return v, err
	}
	objects, err := t.objects(tree, deltas)
	v.Files = append(v.Files, objects...)
	return v, err
}

func (t *Throwaway) trackedAfter(deltas []Delta, written map[string]File) []tracked {
	gone := map[string]bool{}
	for _, delta := range deltas {
		gone[delta.Old.Path] = true
	}
	var fresh []tracked
	for name, file := range written {
		gone[name], fresh = true, append(fresh, tracked{file.Entry, int64(len(file.Data)), true})
	}
	order := func(a, b tracked) int { return byPath(a.Entry, b.Entry) }
	slices.SortFunc(fresh, order)
	all := make([]tracked, 0, len(t.tracked)+len(fresh))
	for _, old := range t.tracked {
		for len(fresh) > 0 && order(fresh[0], old) < 0 {
			all, fresh = append(all, fresh[0]), fresh[1:]
		}
		if !gone[old.Path] {
			all = append(all, old)
		}
	}
	return append(all, fresh...)
}

// checkOut adds the written files as a checkout holds them, and the others that new attributes convert another way.
func (t *Throwaway) checkOut(ctx context.Context, v *Variant, deltas []Delta, written map[string]File) error {
	wanted := v.tracked
	newRules := slices.ContainsFunc(deltas, func(d Delta) bool { return path.Base(d.Old.Path) == AttributesFile })
	if !newRules {
		wanted = slices.DeleteFunc(slices.Clone(wanted), func(file tracked) bool { return !file.laid })
	}
	converted, err := t.store.convertOut(ctx, v.tracked, wanted)
	if err != nil {
		return err
	}
	defer converted.discard()
	for i, file := range v.tracked {
		data := written[file.Path].Data
		if !file.laid {
			if !newRules || converted.files[file.Path] == "" && t.converted.files[file.Path] == "" {
				continue
			}
			if data, err = t.store.Blob(file.ID, NoLimit); err != nil {
				return err
			}
		}
		if data, err = converted.content(file.Path, data); err != nil {
			return err
		}
		v.tracked[i].size, v.tracked[i].laid = int64(len(data)), true
		v.Files = append(v.Files, File{file.Entry, data})
	}
	return nil
}

// objects commits a tree, and returns what that adds to the git folder.
func (t *Throwaway) objects(tree ID, deltas []Delta) ([]File, error) {
	commit, err := t.writeCommit(tree, "Change")
	if err != nil {
		return nil, err
	}
	added, seen := []ID{commit}, map[string]bool{".": true}
	if tree != t.tree {
		added = append(added, tree)
	}
	for _, delta := range deltas {
		for name := delta.New.Path; !seen[name]; name = path.Dir(name) {
			seen[name] = true
			entry, err := t.store.Lookup(tree, name)
			if err != nil {
				return nil, err
			}
			if entry.Mode != 0 {
				added = append(added, entry.ID)
			}
		}
	}
	files := []File{gitFile(branchFile, []byte(commit+"\n"))}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(added))) {
		object, err := t.store.looseFile(id)
		if err != nil {
			return nil, err
		}
		files = append(files, object)
	}
	return files, nil
}
