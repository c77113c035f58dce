package connect

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

func jsonServer(args string) func([]byte) ([]byte, error) {
	server := `{"type": "stdio", "command": "nomarmy", "args": ` + args + `}`
	return func(settings []byte) ([]byte, error) {
		if len(bytes.TrimSpace(settings)) == 0 {
			return fmt.Appendf(nil, "{\n  \"mcpServers\": {\n    \"nomarmy\": %s\n  }\n}\n", server), nil
		}
		document, err := hujson.Parse(bytes.Clone(settings))
		if err != nil {
			return nil, err
		}
		path, value := "/mcpServers/nomarmy", server
		if document.Find(path) != nil {
			return settings, nil
		}
		if document.Find("/mcpServers") == nil {
			path, value = "/mcpServers", `{"nomarmy": `+server+`}`
		}
		err = document.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, path, value))
		return document.Pack(), err
	}
}

// tomlServer appends a table, since encoding the file anew would lose its comments.
func tomlServer(settings []byte) ([]byte, error) {
	var parsed struct {
		Servers struct {
			Ours *struct{} `toml:"nomarmy"`
		} `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(settings, &parsed); err != nil || parsed.Servers.Ours != nil {
		return settings, err
	}
	// Codex gives up on a call after a minute, which is less than many test suites take.
	table := "\n[mcp_servers.nomarmy]\ncommand = \"nomarmy\"\nargs = [\"mcp\"]\ntool_timeout_sec = 3600\n"
	settings = append(bytes.Clone(settings), table...)
	if err := toml.Unmarshal(settings, &parsed); err != nil {
		return nil, fmt.Errorf("cannot add [mcp_servers.nomarmy] to it: %w", err)
	}
	return settings, nil
}
