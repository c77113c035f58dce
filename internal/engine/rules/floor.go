package rules

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

// ErrPolicyEdited means that a change edits the policy that it is to be judged by.
var ErrPolicyEdited = errors.New("the change edits the policy that it is judged by")

// ReadFloor gives the organisation's policy, or nil if there is none.
func (s Source) ReadFloor() (*config.Floor, error) {
	if s.Policy != nil || s.PolicyFile == "" {
		return s.Policy, nil
	}
	data, err := readRuleFile("", s.PolicyFile)
	if err != nil {
		return nil, fmt.Errorf("the policy cannot be read: %w", err)
	}
	// A failed download leaves such a file, which would lift every rule.
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("the policy %s is empty: restore it, or write {} for one with no rules", s.PolicyFile)
	}
	return config.ParseFloor(s.PolicyFile, data)
}

// GuardPolicy refuses a change that has a say in the policy's file: one in the checkout has to be as the base has it.
func (s Source) GuardPolicy(change *verify.Change) error {
	if s.Policy != nil || s.PolicyFile == "" || s.Git == nil || s.Git.WorkTree == "" {
		return nil
	}
	onDisk, err := readRuleFile("", s.PolicyFile)
	if err != nil {
		return fmt.Errorf("the policy cannot be read: %w", err)
	}
	for _, name := range s.namesInCheckout(s.PolicyFile) {
		var committed [][]byte
		for _, tree := range []fs.FS{change.Old, change.Trusted} {
			if data, err := fs.ReadFile(tree, name); err == nil {
				committed = append(committed, lineFeeds(data))
			}
		}
		differs := committed != nil && !slices.ContainsFunc(committed, func(data []byte) bool { return bytes.Equal(data, lineFeeds(onDisk)) })
		if change.File(name) != nil || differs {
			return fmt.Errorf("%w, %s: keep that file outside the repository, or land the edit on its own", ErrPolicyEdited, name)
		}
	}
	return nil
}

func lineFeeds(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// namesInCheckout gives the paths from the work tree's top that a file is reached by: each folder and link on the way, and its own.
func (s Source) namesInCheckout(file string) (names []string) {
	file, _ = filepath.Abs(file)
	resolved, _ := filepath.EvalSymlinks(file) // it has just been read
	paths := []string{resolved}
	for step := file; step != filepath.Dir(step); step = filepath.Dir(step) {
		folder, _ := filepath.EvalSymlinks(filepath.Dir(step))
		paths = append(paths, filepath.Join(folder, filepath.Base(step)))
	}
	for _, path := range paths {
		if name, err := filepath.Rel(s.Git.WorkTree, path); err == nil && name != "." && filepath.IsLocal(name) {
			names = append(names, filepath.ToSlash(name))
		}
	}
	return names
}

// digestOf names rules that have no file, or that add to one.
func digestOf[T *config.Floor | *config.Contract](rules T) (string, error) {
	data, err := json.Marshal(rules)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data)), err
}
