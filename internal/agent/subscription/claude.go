package subscription

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/job"
)

var claude = vendor{
	program:   "claude",
	providers: []string{"anthropic", "claude", "claude-cli", "claude-code"},
	login:     []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"},
	launch:    launchClaude,
	event:     claudeEvent,
}

const claudePrefix = "mcp__" + serverName + "__"

func launchClaude(s *session) (launch, error) {
	args := []string{
		"--print", "--output-format", "stream-json", "--verbose", "--model=" + s.model, "--max-turns", fmt.Sprint(s.agent.Turns()),
		"--tools", "", "--setting-sources=", "--strict-mcp-config", "--permission-mode", "dontAsk", "--no-session-persistence",
		"--system-prompt", s.instructions,
	}
	if effort := s.agent.Thinking.Effort(); effort != "" {
		args = append(args, "--effort", effort)
	}
	// Attachments would let an @path in the brief read a file of the host.
	env := []string{
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		// A test run may say nothing for longer than the five minutes after which a call counts as idle.
		fmt.Sprint("MCP_TOOL_TIMEOUT=", callTimeout.Milliseconds()), "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=0",
	}
	var err error
	if s.server != nil {
		file := filepath.Join(filepath.Dir(s.dir), "mcp.json")
		args = append(args, "--mcp-config", file, "--allowedTools", claudePrefix+strings.Join(s.server.names, ","+claudePrefix))
		err = writeSettings(file, object{"mcpServers": object{serverName: object{
			"type": "http", "url": s.server.url, "headers": object{"Authorization": s.server.authorization}, "timeout": callTimeout.Milliseconds(),
		}}})
	}
	// The first word keeps the prompt from being taken for a slash command.
	return launch{args, env, "Task:\n" + s.prompt}, err
}

func claudeEvent(s *session, line []byte) error {
	var e struct {
		Type, Subtype, Result string
		Tools, Errors         []string
		IsError               bool `json:"is_error"`
		Turns                 int  `json:"num_turns"`
		Usage                 model.AnthropicUsage
		Message               struct {
			ID      string
			Content []struct{ Text string }
		}
	}
	_ = json.Unmarshal(line, &e) // a line that is no event has no type
	switch {
	case e.Type == "system" && e.Subtype == "init":
		if i := slices.IndexFunc(e.Tools, reachesHost); i >= 0 {
			return s.unconfined(e.Tools[i])
		}
	case e.Type == "assistant":
		// Each block of a message is an event of its own.
		if e.Message.ID != s.lastMessage {
			s.lastMessage, s.Usage.Turns = e.Message.ID, s.Usage.Turns+1
		}
		for _, block := range e.Message.Content {
			s.tell(job.Event{Kind: job.EventSaid, Text: block.Text, Usage: job.Usage(s.Usage)})
		}
	case e.Type == "result":
		s.finished = true
		s.Usage = model.Usage{InputTokens: e.Usage.Input + e.Usage.CacheRead + e.Usage.CacheWritten, OutputTokens: e.Usage.Output, Turns: e.Turns}
		if e.IsError || e.Subtype != "success" {
			s.failure = cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype, "it gave no reason")
		} else {
			s.Report = e.Result
		}
	}
	return nil
}

func reachesHost(tool string) bool {
	own := strings.Fields("Agent Bash Edit Glob Grep NotebookEdit PowerShell Read Task WebFetch WebSearch Write")
	return slices.Contains(own, tool) || strings.HasPrefix(tool, "mcp__") && !strings.HasPrefix(tool, claudePrefix)
}
