package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/config"
)

// Proposal returns the survey's contract as commented YAML, checked to load.
func (s *Survey) Proposal() ([]byte, error) {
	c := s.Contract
	var out bytes.Buffer
	out.WriteString("# yaml-language-server: $schema=https://raw.githubusercontent.com/nomarmy/nomarmy/main/docs/contract.schema.json\n")
	out.WriteString("# nomArmy's contract for this repository. It is read from the trusted side, never from the change under test.\n")
	for _, section := range []struct {
		comment string
		part    config.Contract
	}{
		{"Commands run offline and in order. Without --profile, quick runs.", config.Contract{Verification: c.Verification}},
		{"These tests fail already. They do not block a change, as long as they fail in the same way.", config.Contract{KnownFailures: c.KnownFailures}},
		{"Only work that passes verification is accepted, and no job can switch off the revert check.", config.Contract{Policy: c.Policy}},
		{"What the tests need. A profile whose environment is integration starts the services.", config.Contract{Environment: c.Environment}},
		{"A change here needs a person. These are guesses from names: keep the ones that matter.", config.Contract{Trust: c.Trust}},
	} {
		var part bytes.Buffer
		encoder := yaml.NewEncoder(&part)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(section.part), encoder.Close()); err != nil {
			return nil, err
		}
		if part.String() != "{}\n" {
			fmt.Fprintf(&out, "\n# %s\n%s", section.comment, &part)
		}
	}
	for _, note := range s.Notes {
		// A file's name may hold a line break, which would end the comment.
		fmt.Fprintf(&out, "\n# %s\n", strings.Trim(fmt.Sprintf("%q", note), `"`))
	}
	if _, err := config.ParseContract("the proposed contract", out.Bytes()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// Existing returns the path of the contract in the folder root, or "".
func Existing(root string) string {
	for _, name := range config.ContractFiles() {
		if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
			return filepath.Join(root, name)
		}
	}
	return ""
}

// Write saves a proposal as the contract in the folder root, and returns its path.
// Where there is one already, the error matches [fs.ErrExist], unless replace is set.
func Write(root string, proposal []byte, replace bool) (string, error) {
	file := Existing(root)
	switch {
	case file == "":
		file = filepath.Join(root, config.ContractFiles()[0])
		return file, create(file, proposal)
	case !replace:
		return "", fmt.Errorf("%s: %w", file, fs.ErrExist)
	}
	// A rename loses nothing on a full disk, and does not write through a symlink.
	if err := create(file+".new", proposal); err != nil {
		return "", err
	}
	return file, os.Rename(file+".new", file)
}

func create(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
