package rules

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// ValidateContract names the contract's file, and joins all that is wrong with it.
// Without a repository, it reads only the file that is named.
func (s Source) ValidateContract(ctx context.Context, catalogue *harness.Catalogue) (file string, err error) {
	if s.Git == nil {
		if s.ConfigFile != "" {
			_, err = s.knownNames(catalogue).ReadContract(s.ConfigFile)
		}
		return s.ConfigFile, err
	}
	tree, release, err := s.Files(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	var contract *config.Contract
	if file = s.ConfigFile; file != "" {
		contract, err = s.knownNames(catalogue).ReadContract(file)
	} else if contract, file, err = config.LoadContract(tree); file != "" {
		// A second reading adds the unknown names to the other problems.
		if data, readErr := fs.ReadFile(tree, file); readErr == nil {
			contract, err = s.knownNames(catalogue).ParseContract(file, data)
		}
	}
	if err != nil {
		return file, err
	}
	if _, err = catalogue.Detect(tree, contract); err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return file, err
}

// ValidateMap is ValidateContract for the trust map. An entry that names nothing would send every change to review.
func (s Source) ValidateMap(ctx context.Context) (file string, err error) {
	if s.Git == nil {
		return "", nil
	}
	tree, release, err := s.Files(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	entries, err := trust.ReadMap(tree, trust.MapFile)
	if len(entries) == 0 {
		return "", err
	}
	for i := range entries {
		entries[i].Line = 0 // Only a proposal's has to be right.
	}
	_, refused := entries.Confirm(ctx, tree)
	for _, refusal := range refused {
		err = errors.Join(err, fmt.Errorf("%s: %s: %s", trust.MapFile, refusal.Entry, refusal.Why))
	}
	return trust.MapFile, err
}

// ValidateLocal is ValidateContract for the local file.
func (s Source) ValidateLocal(ctx context.Context) (file string, err error) {
	if s.Git != nil {
		local, err := s.Local(ctx, true)
		if err == nil {
			_, err = s.Credentials(local)
		}
		return local.Path, err
	}
	if s.LocalFile != "" {
		_, err = config.ReadLocal(s.LocalFile)
	}
	return s.LocalFile, err
}

func (s Source) knownNames(catalogue *harness.Catalogue) config.Names {
	names := config.Names{Kinds: slices.Clone(s.Kinds)}
	for _, h := range catalogue.All() {
		names.Harnesses = append(names.Harnesses, h.Name)
	}
	for _, info := range verify.Kinds() {
		names.Kinds = append(names.Kinds, string(info.Kind))
	}
	return names
}
