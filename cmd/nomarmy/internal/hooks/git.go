// Package hooks puts nomarmy into git's and Claude Code's hooks, beside those
// that are there, and speaks their protocols.
package hooks

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
)

const (
	marker = "# Written by `nomarmy hook install git`, which writes it anew each time."
	// keptSuffix ends the name of the hook that was there before.
	keptSuffix = ".before-nomarmy"
)

var gitHooks = []string{"pre-commit", "pre-push"}

// Git says how to install git's hooks.
type Git struct {
	Dir string
	// Program, if set, runs where no nomarmy is on PATH, as under many editors.
	Program string
	Flags   []string
}

// Install writes both hooks and returns their files. A hook that was there
// runs first, so that what it stages is judged too.
func (g Git) Install() (files []string, _ error) {
	var foreign []string
	for _, name := range gitHooks {
		file := filepath.Join(g.Dir, name)
		text, present, err := readHook(file)
		if err != nil {
			return nil, err
		}
		if !present || strings.Contains(text, marker) {
			continue
		}
		if kept, taken, err := readHook(file + keptSuffix); err != nil || taken && kept != text {
			return nil, errors.Join(err,
				fmt.Errorf("%s has replaced nomarmy's hook, and %s holds an older one: remove the one that you no longer want", file, name+keptSuffix))
		}
		if readsOwnName(text) {
			return nil, fmt.Errorf("%s goes by its own name, so it cannot be moved aside. %s", file, g.ByHand())
		}
		foreign = append(foreign, name)
	}
	if err := os.MkdirAll(g.Dir, 0o755); err != nil {
		return nil, err
	}
	for _, name := range gitHooks {
		file := filepath.Join(g.Dir, name)
		if slices.Contains(foreign, name) {
			if err := os.Rename(file, file+keptSuffix); err != nil {
				return files, err
			}
		}
		if err := atomicfile.Write(file, []byte(g.script(name)), 0o755); err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// Uninstall removes both hooks, puts back those that they kept, and returns their files.
func (g Git) Uninstall() (files []string, _ error) {
	for _, name := range gitHooks {
		file := filepath.Join(g.Dir, name)
		text, _, err := readHook(file)
		if err != nil {
			return files, err
		}
		if !strings.Contains(text, marker) {
			continue
		}
		if err = os.Rename(file+keptSuffix, file); errors.Is(err, fs.ErrNotExist) {
			err = os.Remove(file)
		}
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// ByHand tells a user whose hooks another tool manages what to add to them.
func (g Git) ByHand() string {
	return fmt.Sprintf("Nothing was changed. End your pre-commit hook with `nomarmy %s`, and your pre-push hook with `nomarmy %s \"$@\"`",
		runArgs("pre-commit", g.Flags), runArgs("pre-push", g.Flags))
}

// readHook counts a broken symlink as present.
func readHook(file string) (text string, present bool, _ error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		_, err := os.Lstat(file)
		return "", err == nil, nil
	}
	return string(data), true, err
}

// readsOwnName spots the dispatchers that would run nothing under another name.
func readsOwnName(script string) bool {
	for line := range strings.Lines(strings.ToLower(script)) {
		has := func(words ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
		}
		if has("${0##", "$0.d", "${0}.d", `"$0".d`, "husky", `/h"`, "overcommit") ||
			has("basename", ".name") && has("$0", "${0}", "bash_source", "argv", "__file", "program_name") {
			return true
		}
	}
	return false
}

func (g Git) script(name string) string {
	lines := []string{"#!/bin/sh", marker, `kept="$(dirname "$0")/` + name + keptSuffix + `"`, "program=nomarmy"}
	if g.Program != "" {
		lines = append(lines, "command -v nomarmy >/dev/null || program="+quote(g.Program))
	}
	feed := ""
	if name == "pre-push" {
		// Both hooks need the list of refs, which can be read only once.
		lines = append(lines, "refs=$(cat)", `feed() { [ -z "$refs" ] || printf '%s\n' "$refs"; }`)
		feed = "feed | "
	}
	return strings.Join(append(lines,
		`if [ -x "$kept" ]; then `+feed+`"$kept" "$@" || exit; fi`,
		feed+`"$program" `+runArgs(name, g.Flags)+` -- "$@"`, ""), "\n")
}

func runArgs(hook string, flags []string) string {
	words := []string{"hook", "run", hook}
	for _, flag := range flags {
		words = append(words, quote(flag))
	}
	return strings.Join(words, " ")
}

func quote(word string) string {
	if word != "" && strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789-_=/.") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// An Update is one ref that a push sets. Old is empty for a new ref.
type Update struct{ Ref, New, Old string }

// ReadUpdates reads what git gives a pre-push hook. Deletions are left out.
func ReadUpdates(input io.Reader) (updates []Update, _ error) {
	id := func(word string) string {
		if strings.Trim(word, "0") == "" {
			return ""
		}
		return word
	}
	lines := bufio.NewScanner(input)
	for lines.Scan() {
		// The local name comes first, and may hold spaces, as in HEAD@{1 day ago}.
		words := strings.Fields(lines.Text())
		if len(words) < 4 {
			return nil, fmt.Errorf("%q is not a line that git gives a pre-push hook", lines.Text())
		}
		if words = words[len(words)-3:]; id(words[0]) != "" {
			updates = append(updates, Update{Ref: words[1], New: words[0], Old: id(words[2])})
		}
	}
	return updates, lines.Err()
}
