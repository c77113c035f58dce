// Package connect registers nomArmy's MCP server with a coding agent, in the
// settings of one repository, and installs the feature playbook beside it.
package connect

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
)

//go:embed feature.md
var playbook []byte

// A Client is a coding agent that speaks MCP.
type Client string

// The clients.
const (
	Claude Client = "claude"
	Codex  Client = "codex"
	Cursor Client = "cursor"
)

type layout struct {
	settings, playbook string
	// register returns settings with our server in them, and all else as it was.
	register func(settings []byte, options Options) ([]byte, error)
}

var layouts = map[Client]layout{
	Claude: {".mcp.json", ".claude/commands/feature.md", jsonServer()},
	Codex:  {".codex/config.toml", ".agents/skills/feature/SKILL.md", tomlServer},
	// Cursor does not promise to start a server in the project's folder.
	Cursor: {".cursor/mcp.json", ".cursor/commands/feature.md", jsonServer("--repo", "${workspaceFolder}")},
}

// Options say how the server is to start.
type Options struct {
	// Replace lets our playbook take the place of another of its name.
	Replace bool
	// Keys name the variables that hold the operator's keys.
	Keys []string
	// Policy, if set, is the file for the server's --policy.
	Policy string
}

// Install sets the client up in the repository at dir, and names the files that
// it changed. A server or a playbook of the same name stays as the user has it.
func Install(dir string, client Client, options Options) (changed []string, err error) {
	layout, ok := layouts[client]
	if !ok {
		return nil, fmt.Errorf("unknown client %q", client)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	register := func(old []byte) ([]byte, error) {
		settings, err := layout.register(old, options)
		if err == nil && options.Policy != "" && !bytes.Contains(settings, []byte(quoted("--policy", options.Policy))) {
			err = fmt.Errorf("it has a server named nomarmy already: add %s to its args", quoted("--policy", options.Policy))
		}
		return settings, err
	}
	edits := []edit{{name: layout.settings, apply: register}, {name: layout.playbook, apply: func(old []byte) ([]byte, error) {
		if len(old) > 0 && !ours(old) && !options.Replace {
			return nil, errors.New("it differs from our playbook: move it, or pass --force to replace it")
		}
		return playbook, nil
	}}}
	// Nothing is written until all can be.
	for i := range edits {
		if err := edits[i].prepare(root); err != nil {
			return nil, fmt.Errorf("%s: %w", edits[i].name, err)
		}
	}
	for _, edit := range edits {
		if !bytes.Equal(edit.old, edit.new) {
			if err := edit.write(root); err != nil {
				return changed, err
			}
			changed = append(changed, edit.name)
		}
	}
	return changed, nil
}

// ours reports whether a playbook is this one or an earlier release's, unedited.
func ours(text []byte) bool {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	const released = "b0c2929120c8a3882bc28d618ee764c8e02dac49a8c89814f85b5b6e7f63b9d8"
	return bytes.Equal(text, playbook) || fmt.Sprintf("%x", sha256.Sum256(text)) == released
}

type edit struct {
	name     string
	apply    func([]byte) ([]byte, error)
	old, new []byte
}

func (e *edit) prepare(root *os.Root) (err error) {
	if e.old, err = root.ReadFile(e.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const mark = "\ufeff"
	text, marked := bytes.CutPrefix(e.old, []byte(mark))
	e.new, err = e.apply(text)
	if marked {
		e.new = append([]byte(mark), e.new...)
	}
	return err
}

// write keeps an existing file's mode, and a symlink to it.
func (e edit) write(root *os.Root) error {
	if err := root.MkdirAll(filepath.Dir(e.name), 0o755); err != nil {
		return err
	}
	path, mode := filepath.Join(root.Name(), e.name), fs.FileMode(0o644)
	if info, err := root.Stat(e.name); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	return atomicfile.Write(path, e.new, mode)
}
