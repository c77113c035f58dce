package connect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// quoted spells words as the items of a list, in a form that is both JSON and TOML.
func quoted(words ...string) string {
	items := make([]string, len(words))
	for i, word := range words {
		item, _ := json.Marshal(word) // a string always encodes
		items[i] = string(item)
	}
	return strings.Join(items, ", ")
}

func (o Options) args(more ...string) string {
	words := append([]string{"mcp"}, more...)
	if o.Policy != "" {
		words = append(words, "--policy", o.Policy)
	}
	return "[" + quoted(words...) + "]"
}

func jsonServer(args ...string) func([]byte, Options) ([]byte, error) {
	return func(settings []byte, options Options) ([]byte, error) {
		server := `{"type": "stdio", "command": "nomarmy", "args": ` + options.args(args...) + `}`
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

// usualVariables choose nomArmy's folders, its container engine, its way to the network and its toolchains, or hold a vendor's key.
const usualVariables = `NOMARMY_CONFIG_DIR NOMARMY_AGENT_STATE NOMARMY_BASE_IMAGE NOMARMY_AGENT_IMAGE NOMARMY_POLICY
	XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS
	DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY CONTAINER_HOST KUBECONFIG
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	GOPROXY GOPRIVATE GONOSUMDB GOSUMDB PIP_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL NPM_CONFIG_REGISTRY npm_config_registry
	JAVA_HOME CARGO_HOME RUSTUP_HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME ANTHROPIC_API_KEY OPENAI_API_KEY`

// tomlServer edits the text, since encoding the file anew would lose its comments.
// Codex passes a server almost no variable that its table does not name.
func tomlServer(settings []byte, options Options) ([]byte, error) {
	var parsed struct {
		Servers struct {
			Ours *struct {
				Variables []any `toml:"env_vars"`
			} `toml:"nomarmy"`
		} `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(settings, &parsed); err != nil {
		return nil, err
	}
	const header = "[mcp_servers.nomarmy]"
	if parsed.Servers.Ours == nil {
		// Codex gives up on a call after a minute, which is less than many test suites take.
		settings = append(bytes.Clone(settings), "\n"+header+"\ncommand = \"nomarmy\"\nargs = "+options.args()+"\ntool_timeout_sec = 3600\n"...)
	}
	before, table, found := strings.Cut(string(settings), header)
	if !found {
		return settings, nil // it is the user's own, in another form
	}
	var named []string
	if parsed.Servers.Ours != nil {
		for _, variable := range parsed.Servers.Ours.Variables {
			named = append(named, fmt.Sprint(variable))
		}
	}
	var missing strings.Builder
	for _, name := range slices.Concat(options.Keys, strings.Fields(usualVariables)) {
		if !slices.Contains(named, name) {
			named = append(named, name)
			fmt.Fprintf(&missing, "%q, ", name)
		}
	}
	if parsed.Servers.Ours == nil || parsed.Servers.Ours.Variables == nil {
		table = strings.Replace(table, "\n", "\nenv_vars = ["+strings.TrimSuffix(missing.String(), ", ")+"]\n", 1)
	} else {
		table = strings.Replace(table, "\nenv_vars = [", "\nenv_vars = ["+missing.String(), 1)
	}
	settings = []byte(before + header + table)
	if err := toml.Unmarshal(settings, &parsed); err != nil {
		return nil, fmt.Errorf("cannot add %s to it: %w", header, err)
	}
	return settings, nil
}
