//go:build linux

package subscription_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/subscription"
)

// The test binary plays each vendor's program, and nothing else is on PATH, so that no test can start a real one.
func TestMain(m *testing.M) {
	switch name := filepath.Base(os.Args[0]); name {
	case "claude", "codex", "gemini":
		standIn(name)
	case "operator":
		program := must(subscription.Find(config.Agent{Provider: "anthropic"}, "m"))
		must(program.Ask(context.Background(), "", os.Args[1]))
	default:
		dir := must(os.MkdirTemp("", "stand-ins"))
		defer os.RemoveAll(dir)
		for _, name := range []string{"claude", "codex", "gemini", "operator"} {
			require(os.Symlink(must(os.Executable()), filepath.Join(dir, name)) == nil, "a link")
		}
		os.Setenv("PATH", dir)
		os.Setenv("HOME", dir)
		for _, name := range []string{"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
			os.Unsetenv(name)
		}
		os.Setenv("ANTHROPIC_API_KEY", "not to be billed")
		m.Run()
	}
}

func must[T any](value T, err error) T {
	require(err == nil, fmt.Sprint("no ", err))
	return value
}

func require(ok bool, what string) {
	if !ok {
		fmt.Fprintln(os.Stderr, "the stand-in wants", what)
		os.Exit(1)
	}
}

func flag(name string) string {
	i := slices.Index(os.Args, name)
	require(i > 0, name)
	return os.Args[i+1]
}

type settings struct {
	Servers map[string]struct {
		URL, HTTPURL string
		Headers      map[string]string
		Timeout      int
	} `json:"mcpServers"`
	Tools struct{ Core []string }
}

// standIn obeys the prompt's last line: "tool COMMAND" goes to our run tool,
// "host COMMAND" to its own shell, and "print LINE" to its output.
func standIn(name string) {
	prompt := string(must(io.ReadAll(os.Stdin)))
	verb, rest, _ := strings.Cut(prompt[strings.LastIndex(prompt, "\n")+1:], " ")
	require(os.Getenv("ANTHROPIC_API_KEY") == "" && slices.Contains(os.Args, "--model=m"), "a model and no API key")
	require(!strings.Contains(strings.Join(os.Args, " "), "Bearer"), "no token among its arguments")
	s, report := confined(name, prompt), "nothing to do"
	switch verb {
	case "tool":
		report = s.run(rest)
	case "host":
		shell := exec.Command("/bin/sh", "-c", "PATH=/usr/bin:/bin; "+rest)
		shell.Stderr = os.Stderr
		report = string(must(shell.Output()))
	case "print":
		fmt.Println(strings.ReplaceAll(rest, "}{", "}\n{"))
		return
	}
	fmt.Printf("a warning\n"+map[string]string{
		"claude": `{"type":"system","subtype":"init","tools":["mcp__nomarmy-sandbox__run"]}
			{"type":"result","subtype":"success","is_error":false,"num_turns":2,"result":%q,` +
			`"usage":{"input_tokens":4,"cache_read_input_tokens":6,"output_tokens":5}}`,
		"codex": `{"type":"item.completed","item":{"type":"command_execution"}}
			{"type":"item.completed","item":{"type":"agent_message","text":%q}}
			{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":6,"output_tokens":5}}`,
		"gemini": `{"type":"message","role":"assistant","content":"Let me look.","delta":true}
			{"type":"tool_use","tool_name":"mcp_nomarmy-sandbox_run","tool_id":"1"}
			{"type":"tool_result","tool_id":"1","status":"success"}
			{"type":"message","role":"assistant","content":%q,"delta":true}
			{"type":"result","status":"success","stats":{"input_tokens":10,"output_tokens":5}}`,
	}[name], report)
}

func confined(name, prompt string) (s settings) {
	for _, entry := range must(os.ReadDir(".")) {
		require(entry.Name() == map[string]string{"codex": "repository", "gemini": ".gemini"}[name], "an empty folder")
	}
	switch name {
	case "claude":
		require(flag("--tools") == "" && slices.Contains(os.Args, "--setting-sources=") && slices.Contains(os.Args, "--strict-mcp-config"),
			"its tools and settings off")
		if slices.Contains(os.Args, "--mcp-config") {
			require(json.Unmarshal(must(os.ReadFile(flag("--mcp-config"))), &s) == nil, "JSON")
			const longestCall = 20 * 60 * 1000
			require(s.Servers["nomarmy-sandbox"].Timeout > longestCall && os.Getenv("CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT") == "0", "time for a silent call")
		}
	case "gemini":
		require(json.Unmarshal(must(os.ReadFile(".gemini/settings.json")), &s) == nil && s.Tools.Core != nil, "a list of core tools")
		require(strings.Count(prompt, "@") == strings.Count(prompt, `\@`), "no mention of a file")
	case "codex":
		require(flag("--sandbox") != "danger-full-access" && slices.Contains(os.Args, "--ignore-user-config"), "its own sandbox")
		for _, feature := range []string{"apps", "plugins", "multi_agent"} {
			require(slices.Contains(os.Args, "features."+feature+"=false"), "no "+feature)
		}
	}
	return s
}

type authorized string

func (a authorized) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", string(a))
	return http.DefaultTransport.RoundTrip(r)
}

func (s settings) run(command string) string {
	server, ctx := s.Servers["nomarmy-sandbox"], context.Background()
	connect := func(authorization string) (*mcp.ClientSession, error) {
		transport := &mcp.StreamableClientTransport{Endpoint: server.URL + server.HTTPURL, HTTPClient: &http.Client{Transport: authorized(authorization)}}
		return mcp.NewClient(&mcp.Implementation{Name: "stand-in"}, nil).Connect(ctx, transport, nil)
	}
	_, err := connect("Bearer wrong")
	require(err != nil, "a wrong token to be refused")
	session := must(connect(server.Headers["Authorization"]))
	require(len(must(session.ListTools(ctx, nil)).Tools) == 4, "four tools")
	result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "run", Arguments: map[string]string{"command": command}}))
	return result.Content[0].(*mcp.TextContent).Text
}
