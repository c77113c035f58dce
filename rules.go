package nomarmy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/frozen"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// rules are what a change is judged by. They never come from the change.
type rules struct {
	trusted  fs.FS
	contract *config.Contract
	// source names the contract's file, if there is one.
	source string
}

func (r *Repo) readRules(trusted fs.FS) (rules, error) {
	found := rules{trusted: trusted, source: r.options.ConfigFile}
	var err error
	if found.source != "" {
		found.contract, err = config.ReadContract(found.source)
	} else {
		found.contract, found.source, err = config.LoadContract(trusted)
	}
	return found, err
}

func (r *Repo) contractSource(baseRef string) string {
	if r.options.ConfigFile != "" {
		return "No verdict is possible without that contract."
	}
	return "That is the contract at the tip of " + baseRef + ". Mend it there, or name another with --config."
}

// govern puts a change under the rules, and starts its report.
func (r rules) govern(change *frozen.Change) *verify.Report {
	change.Trusted = r.trusted
	change.SetContract(r.contract)
	return &verify.Report{
		Version: verify.ReportVersion, Base: string(change.Base), BaseRef: change.BaseRef, Tree: string(change.Tree),
		Contract: r.source, Files: len(change.Files), Empty: len(change.Files) == 0,
	}
}

// checkoutRules reads the rules as the operator's checkout holds them now, and
// keeps a copy, so that no later edit counts. A bare repository has only base.
func (r *Repo) checkoutRules(base fs.FS) (rules, error) {
	if r.git.WorkTree == "" {
		return r.readRules(base)
	}
	snapshot := fstest.MapFS{}
	for _, name := range slices.Concat(config.ContractFiles(), trust.RuleFiles()) {
		data, err := readRuleFile(r.git.WorkTree, name)
		if errors.Is(err, fs.ErrNotExist) {
			// A sparse checkout leaves files out without dropping their rules.
			data, err = fs.ReadFile(base, name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return rules{}, err
		}
		snapshot[name] = &fstest.MapFile{Data: data}
	}
	return r.readRules(snapshot)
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

// Contract returns the contract that a job would be judged by now, and the name of its file.
func (r *Repo) Contract(ctx context.Context) (*config.Contract, string, error) {
	rules, err := r.headRules(ctx)
	return rules.contract, rules.source, err
}
