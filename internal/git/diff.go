package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Delta is one changed path. A side that does not exist has the zero Mode.
type Delta struct{ Old, New Entry }

// Diff lists what differs between two trees, with renames.
func (s *Store) Diff(ctx context.Context, from, to ID) ([]Delta, error) {
	deltas, err := s.differences(nil, new(maxCompared), "", from, to)
	adds := slices.ContainsFunc(deltas, func(d Delta) bool { return d.Old.Mode == 0 })
	deletes := slices.ContainsFunc(deltas, func(d Delta) bool { return d.New.Mode == 0 })
	if err != nil || !adds || !deletes {
		return deltas, err
	}
	out, err := s.scratch.Output(ctx, "diff-tree", "-r", "-z", "--raw", "--find-renames", string(from), string(to))
	if err != nil {
		// Finding renames reads blobs, and a partial clone may lack one.
		return deltas, ctx.Err()
	}
	deltas, rest := parseRaw(strings.Split(string(out), "\x00"))
	if len(rest) > 1 {
		return nil, fmt.Errorf("git diff-tree printed %q", rest[0])
	}
	return deltas, nil
}

// maxCompared stops the walk of a few small trees that name each other many times over.
const maxCompared = 2_000_000

// differences appends the changed files below a folder. Either tree may be "".
func (s *Store) differences(deltas []Delta, room *int, folder string, old, new ID) ([]Delta, error) {
	if old == new {
		return deltas, nil
	}
	before, oldErr := s.list(old)
	after, err := s.list(new)
	*room -= max(len(before), len(after))
	if err = errors.Join(oldErr, err); *room < 0 || len(folder) > 4096 {
		err = fmt.Errorf("the changed folders hold more than %d files, or nest too deeply", maxCompared)
	}
	for err == nil && len(before)+len(after) > 0 {
		var sides [2]Entry
		var trees [2]ID
		name := slices.MinFunc(slices.Concat(before[:min(1, len(before))], after[:min(1, len(after))]), byPath).Path
		for i, list := range []*[]Entry{&before, &after} {
			if len(*list) > 0 && (*list)[0].Path == name {
				sides[i], *list = (*list)[0], (*list)[1:]
			}
			if sides[i].Mode == ModeTree {
				trees[i], sides[i] = sides[i].ID, Entry{}
			}
		}
		if sides[0] != sides[1] {
			sides[0].Path, sides[1].Path = folder+name, folder+name
			deltas = append(deltas, Delta{sides[0], sides[1]})
		}
		if trees[0] != trees[1] {
			deltas, err = s.differences(deltas, room, folder+name+"/", trees[0], trees[1])
		}
	}
	return deltas, err
}

// OnlyChild returns head, without its deltas, if base is its one parent.
func (s *Store) OnlyChild(base, head ID) (Commit, bool) {
	_, data, err := s.reader.read(string(head), maxRead)
	header, message, _ := strings.Cut(string(data), "\n\n")
	// A message in another encoding is left for git to convert.
	ok := err == nil && strings.Count(header, "\nparent ") == 1 && !strings.Contains(header, "\nencoding ")
	_, rest, _ := strings.Cut(header, "\n")
	return Commit{ID: head, Message: message}, ok && strings.HasPrefix(rest, "parent "+string(base)+"\n")
}

// Patch is the difference between two trees in the form that git apply takes.
func (s *Store) Patch(ctx context.Context, old, new ID) ([]byte, error) {
	return s.scratch.Output(ctx, "diff-tree", "-r", "--patch", "--binary", "--find-renames", string(old), string(new))
}

// parseRaw reads the leading --raw records of items. For a merge, the old side
// is the first parent's.
func parseRaw(items []string) (deltas []Delta, rest []string) {
	for len(items) >= 2 {
		record := strings.TrimLeft(items[0], "\n")
		words := strings.Fields(strings.TrimLeft(record, ":"))
		if !strings.HasPrefix(record, ":") || len(words) < 5 {
			break
		}
		sides := len(words) / 2
		delta := Delta{
			Old: Entry{items[1], parseMode(words[0]), ID(words[sides])},
			New: Entry{items[1], parseMode(words[sides-1]), ID(words[2*sides-1])},
		}
		items = items[2:]
		if sides == 2 && words[4][0] == 'R' && len(items) > 0 {
			delta.New.Path, items = items[0], items[1:]
		}
		deltas = append(deltas, delta)
	}
	return deltas, items
}

// A Commit is one commit with what it changed.
type Commit struct {
	ID      ID
	Message string
	Deltas  []Delta
}

// Tag gives an annotated tag's text as that of a commit without files, or nothing for any other ref.
func (r *Repo) Tag(ctx context.Context, ref string) ([]Commit, error) {
	ids, err := r.Resolve(ctx, ref+"^{tag}")
	if err != nil || ids[0] == "" {
		return nil, err
	}
	text, err := r.Output(ctx, "cat-file", "tag", string(ids[0]))
	return []Commit{{ID: ids[0], Message: string(text)}}, err
}

// Log lists at most limit commits that head has and base lacks, newest first.
func (r *Repo) Log(ctx context.Context, base, head ID, limit int) ([]Commit, error) {
	if base == head {
		return nil, nil
	}
	ids, err := r.Output(ctx, "rev-list", "--max-count="+strconv.Itoa(limit), string(head), "^"+string(base), "--")
	if err != nil {
		return nil, err
	}
	// Unlike git log, this reads none of the user's display settings.
	out, err := r.Feed(ctx, ids, "diff-tree", "--stdin", "-r", "-z", "--raw", "-c", "--root",
		"--always", "--no-renames", "--encoding=UTF-8", "--format=%H%n%B")
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for items := strings.Split(string(out), "\x00"); len(items) > 0; {
		id, message, _ := strings.Cut(strings.TrimLeft(items[0], "\n"), "\n")
		commit := Commit{ID: ID(id), Message: message}
		// A merge's message ends in two terminators.
		if items = items[1:]; len(items) > 0 && items[0] == "" {
			items = items[1:]
		}
		if commit.Deltas, items = parseRaw(items); id != "" {
			commits = append(commits, commit)
		}
	}
	return commits, nil
}
