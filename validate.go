package nomarmy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
)

// Validate is [Repo.Validate] for the repository that holds dir. Where the
// options name a file to validate, there need not be one.
func Validate(ctx context.Context, dir string, options Options) (files []string, err error) {
	repo, err := Open(ctx, dir, options)
	if err == nil {
		return repo.Validate(ctx)
	}
	if !errors.Is(err, git.ErrNoRepository) || options.ConfigFile == "" && options.LocalConfigFile == "" {
		return nil, err
	}
	options = options.withDefaults()
	catalogue := options.Harnesses
	if catalogue == nil {
		if catalogue, err = harness.Load(options.ConfigDir); err != nil {
			return nil, err
		}
	}
	var contractErr, localErr error
	if options.ConfigFile != "" {
		_, contractErr = knownNames(catalogue).ReadContract(options.ConfigFile)
	}
	if options.LocalConfigFile != "" {
		_, localErr = config.ReadLocal(options.LocalConfigFile)
	}
	return options.validated(errors.Join(contractErr, localErr), options.ConfigFile, options.LocalConfigFile)
}

// Validate loads the checkout's contract, the operator's local file and the
// global files. It names the repository's files that it read, and joins all
// that is wrong with any of them. In a bare repository it reads HEAD's contract.
func (r *Repo) Validate(ctx context.Context) (files []string, err error) {
	contract, contractErr := r.validateContract(ctx)
	local, localErr := r.localFile(ctx, true)
	return r.options.validated(errors.Join(contractErr, localErr), contract, local.path)
}

// validated adds the faults of the global files to those of the files that were read.
func (o Options) validated(faults error, files ...string) ([]string, error) {
	_, err := config.LoadGlobal(o.ConfigDir)
	return slices.DeleteFunc(files, func(file string) bool { return file == "" }), errors.Join(faults, err)
}

func (r *Repo) validateContract(ctx context.Context) (file string, err error) {
	catalogue, err := r.harnesses()
	if err != nil {
		return "", err
	}
	tree, release, err := r.checkoutFiles(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	var contract *config.Contract
	if file = r.options.ConfigFile; file != "" {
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

// checkoutFiles gives the working tree, or the files of a bare repository's HEAD.
func (r *Repo) checkoutFiles(ctx context.Context) (tree fs.FS, release func(), err error) {
	if r.git.WorkTree != "" {
		return os.DirFS(r.git.WorkTree), func() {}, nil
	}
	head, err := r.git.Resolve(ctx, "HEAD^{tree}")
	if err != nil {
		return nil, nil, err
	}
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	return store.FS(head[0]), func() { _ = store.Close() }, nil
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
