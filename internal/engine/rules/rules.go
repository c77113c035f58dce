// Package rules reads what a change is judged by, always from a side that the change cannot edit.
package rules

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// A Source is a repository, with the files that the operator names in place of its own.
type Source struct {
	Git                               *git.Repo
	ConfigFile, LocalFile, PolicyFile string
	// Contract and Policy, if set, stand in for ConfigFile and PolicyFile.
	Contract *config.Contract
	Policy   *config.Floor
	// Kinds are the custom checks' own.
	Kinds []string
}

// Dir is the top of the working tree, or the git folder of a bare repository.
func (s Source) Dir() string { return cmp.Or(s.Git.WorkTree, s.Git.GitDir) }

// Rules are what a change is judged by.
type Rules struct {
	Trusted  fs.FS
	Contract *config.Contract
	// File names the contract's file, if there is one.
	File string
}

// Read takes the rules from a trusted tree.
func (s Source) Read(trusted fs.FS) (Rules, error) {
	found := Rules{Trusted: trusted, File: s.ConfigFile, Contract: s.Contract}
	floor, err := s.ReadFloor()
	switch {
	case err != nil:
		return found, policyError{err}
	case s.Contract != nil:
		found.File = inMemory
	case found.File != "":
		found.Contract, err = config.ReadContract(found.File)
	default:
		found.Contract, found.File, err = config.LoadContract(trusted)
	}
	if err == nil {
		found.Contract = found.Contract.Over(floor)
	}
	return found, err
}

// inMemory is what a report calls a contract that has no file.
const inMemory = "(given by the program)"

// A policyError is no fault of the contract.
type policyError struct{ error }

func (e policyError) Unwrap() error { return e.error }

// Advice says what to do about rules that do not load.
func (s Source) Advice(cause error, baseRef string) string {
	if _, ok := errors.AsType[policyError](cause); ok {
		return "No verdict is possible without that policy."
	}
	if s.ConfigFile != "" {
		return "No verdict is possible without that contract."
	}
	return "That is the contract at the tip of " + baseRef + ". Mend it there, or name another with --config."
}

// Govern puts a change under the rules, and starts its report.
func (r Rules) Govern(change *frozen.Change) *verify.Report {
	change.Trusted = r.Trusted
	change.SetContract(r.Contract)
	return &verify.Report{
		Version: verify.ReportVersion, Base: string(change.Base), BaseRef: change.BaseRef, Tree: string(change.Tree),
		Head: string(change.Head), Uncommitted: change.Uncommitted, Contract: r.File, Files: len(change.Files), Empty: len(change.Files) == 0,
	}
}

// Checkout reads the rules as the operator's checkout holds them now, and
// keeps a copy, so that no later edit counts. A bare repository has only base.
func (s Source) Checkout(base fs.FS) (Rules, error) {
	if s.Git.WorkTree == "" {
		return s.Read(base)
	}
	snapshot := fstest.MapFS{}
	for _, name := range slices.Concat(config.ContractFiles(), trust.RuleFiles()) {
		data, err := readRuleFile(s.Git.WorkTree, name)
		if errors.Is(err, fs.ErrNotExist) {
			// A sparse checkout leaves files out without dropping their rules.
			data, err = fs.ReadFile(base, name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Rules{}, err
		}
		snapshot[name] = &fstest.MapFile{Data: data}
	}
	rules, err := s.Read(snapshot)
	if err == nil && rules.File == "" {
		err = config.RefuseMisnamed(os.DirFS(s.Git.WorkTree))
	}
	return rules, err
}

func readRuleFile(dir, name string) ([]byte, error) {
	const limit = 4 << 20
	file := filepath.Join(dir, name)
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s: not a regular file of at most %d MiB", name, limit>>20)
	}
	return os.ReadFile(file)
}

// Head is Checkout over HEAD.
func (s Source) Head(ctx context.Context) (Rules, error) {
	store, err := s.Git.NewStore(ctx)
	if err != nil {
		return Rules{}, err
	}
	defer store.Close()
	head, err := s.Git.Resolve(ctx, "HEAD^{tree}")
	if err != nil {
		return Rules{}, err
	}
	return s.Checkout(store.FS(head[0]))
}

// Digest names the file that the change's contract was read from, and the policy under it.
func (s Source) Digest(change *frozen.Change, source string) (string, error) {
	digest, err := s.contractDigest(change, source)
	if err != nil || change.Contract.Floor == nil {
		return digest, err
	}
	floor, err := digestOf(change.Contract.Floor)
	return digest + " over " + floor, err
}

func (s Source) contractDigest(change *frozen.Change, source string) (string, error) {
	switch {
	case s.Contract != nil:
		return digestOf(s.Contract)
	case source == "":
		return "none", nil
	}
	var data []byte
	var err error
	if s.ConfigFile == "" {
		data, err = fs.ReadFile(change.Trusted, source)
	} else {
		data, err = readRuleFile("", source)
	}
	if err != nil {
		return "", err
	}
	if again, err := config.ParseContract(source, data); err != nil || !reflect.DeepEqual(again.Over(change.Contract.Floor), change.Contract) {
		return "", fmt.Errorf("%s changed while it was read", source)
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data)), nil
}

// Guide reads a role's standing rules.
// It follows no symlink, through which a repository could send the operator's files to a model.
func (s Source) Guide(name string, files fs.FS) (string, error) {
	if name == "" {
		return "", nil
	}
	if s.Git.WorkTree != "" {
		root, err := os.OpenRoot(s.Git.WorkTree)
		if err != nil {
			return "", err
		}
		defer root.Close()
		files = root.FS()
	}
	info, err := fs.Lstat(files, name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > brief.MaxBytes {
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB", name, brief.MaxBytes>>20)
	}
	data, err := fs.ReadFile(files, name)
	return string(data), err
}

// Files gives the working tree, or the files of a bare repository's HEAD.
func (s Source) Files(ctx context.Context) (tree fs.FS, release func(), err error) {
	if s.Git.WorkTree != "" {
		return os.DirFS(s.Git.WorkTree), func() {}, nil
	}
	head, err := s.Git.Resolve(ctx, "HEAD^{tree}")
	if err != nil {
		return nil, nil, err
	}
	store, err := s.Git.NewStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	return store.FS(head[0]), func() { _ = store.Close() }, nil
}
