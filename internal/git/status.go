package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A status is how the work tree differs from HEAD.
type status struct {
	head ID
	// settled holds the paths whose state needs no look at the disk.
	settled []Entry
	// dirty holds the paths to hash, each with its entry in the index, if any.
	dirty   []Entry
	ignored []string
	// staged holds the staged edits whose working file may differ again.
	staged []Delta
}

// unfiltered returns the repository's command with every filter switched off,
// since even git status runs them.
func (r *Repo) unfiltered(ctx context.Context) (Command, error) {
	out, err := r.Output(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.`)
	if err != nil && !Exited(err, 1) {
		return Command{}, err
	}
	command := r.Command
	command.Config = []string{"core.trustctime=true", "core.checkStat=default"}
	for _, key := range fields(out) {
		filter := key[:strings.LastIndex(key, ".")]
		if strings.Contains(filter, "=") {
			return Command{}, fmt.Errorf("cannot switch off %s: rename that filter", filter)
		}
		command.Config = append(command.Config, filter+".clean=", filter+".smudge=", filter+".process=", filter+".required=false")
	}
	return command, nil
}

func (c Command) status(ctx context.Context) (status, error) {
	// Looking inside a submodule would run git there, under settings that we have not overridden.
	out, err := c.Output(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--untracked-files=all",
		"--ignored=matching", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return status{}, err
	}
	var st status
	for _, record := range fields(out) {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			if id, ok := strings.CutPrefix(rest, "branch.oid "); ok {
				st.head = ID(id)
			}
		case "1":
			st.addTracked(strings.SplitN(rest, " ", 8))
		case "u":
			words := strings.SplitN(rest, " ", 10)
			st.dirty = append(st.dirty, Entry{words[9], parseMode(words[3]), ID(words[7])})
		case "?":
			files, err := c.untracked(ctx, rest)
			if err != nil {
				return status{}, err
			}
			st.dirty = append(st.dirty, files...)
		case "!":
			st.ignored = append(st.ignored, rest)
		}
	}
	return st, nil
}

func (st *status) addTracked(words []string) {
	indexed := Entry{words[7], parseMode(words[3]), ID(words[6])}
	if words[0][0] != '.' && words[0][1] != '.' && indexed.Mode != 0 && indexed.Mode != ModeSubmodule {
		st.staged = append(st.staged, Delta{Old: Entry{indexed.Path, parseMode(words[2]), ID(words[5])}, New: indexed})
	}
	switch words[0][1] {
	case '.':
		st.settled = append(st.settled, indexed)
	case 'D':
		st.settled = append(st.settled, Entry{Path: indexed.Path})
	default:
		st.dirty = append(st.dirty, indexed)
	}
}

// untracked lists the files behind an untracked path. Git names a folder only
// where it holds a .git, which must not hide the files beside it.
func (c Command) untracked(ctx context.Context, path string) ([]Entry, error) {
	dir, nested := strings.CutSuffix(path, "/")
	if !nested {
		return []Entry{{Path: path}}, nil
	}
	var paths []string
	err := filepath.WalkDir(filepath.Join(c.Dir, dir), func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !ValidName(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case ValidName(entry.Name()) && entry.Type()&^fs.ModeSymlink == 0:
			file, err = filepath.Rel(c.Dir, file)
			paths = append(paths, filepath.ToSlash(file))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	ignored, err := c.ignored(ctx, paths)
	var files []Entry
	for _, file := range slices.DeleteFunc(paths, func(p string) bool { return ignored[p] }) {
		files = append(files, Entry{Path: file})
	}
	return files, err
}

// unwatched lists the files that git status is told not to look at, and the submodules, with or without
// a .gitmodules. A file that a sparse checkout leaves off the disk has not been deleted.
func (c Command) unwatched(ctx context.Context) (files, submodules []string, _ error) {
	out, err := c.Output(ctx, "ls-files", "-z", "-v", "--stage")
	for record := range bytes.SplitSeq(out, []byte{0}) {
		meta, name, found := bytes.Cut(record, []byte("\t"))
		switch {
		case !found:
		case bytes.HasPrefix(meta[2:], []byte("160000")):
			submodules = append(submodules, string(name))
		case meta[0] == 'h':
			files = append(files, string(name))
		case meta[0] == 'S' || meta[0] == 's':
			if _, err := os.Lstat(filepath.Join(c.Dir, string(name))); !errors.Is(err, fs.ErrNotExist) {
				files = append(files, string(name))
			}
		}
	}
	return files, slices.Compact(submodules), err
}
