package rules

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/verify"
)

// ValidateContract names the contract's file, and joins all that is wrong with it.
// Without a repository, it reads only the file that is named.
func (s Source) ValidateContract(ctx context.Context, catalogue *harness.Catalogue) (file string, err error) {
	if s.Git == nil {
		if s.ConfigFile != "" {
			_, err = knownNames(catalogue).ReadContract(s.ConfigFile)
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
		contract, err = knownNames(catalogue).ReadContract(file)
	} else if contract, file, err = config.LoadContract(tree); file != "" {
		// A second reading adds the unknown names to the other problems.
		if data, readErr := fs.ReadFile(tree, file); readErr == nil {
			contract, err = knownNames(catalogue).ParseContract(file, data)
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

func knownNames(catalogue *harness.Catalogue) config.Names {
	var names config.Names
	for _, h := range catalogue.All() {
		names.Harnesses = append(names.Harnesses, h.Name)
	}
	for _, info := range verify.Kinds() {
		names.Kinds = append(names.Kinds, string(info.Kind))
	}
	return names
}
