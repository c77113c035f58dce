package subscription

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/nomarmy/nomarmy/job"
)

// Codex has no switch for its patch tool, so it counts as having host tools.
var codex = vendor{
	program:   "codex",
	providers: []string{"openai", "codex", "openai-codex"},
	login:     []string{"CODEX_HOME"},
	hostTools: true,
	launch:    launchCodex,
	event:     codexEvent,
}

func launchCodex(s *session) (launch, error) {
	confinement := "workspace-write"
	if s.tools == nil || s.tools.ReadOnly {
		confinement = "read-only"
	}
	args := []string{
		"exec", "--json", "--model=" + s.model, "--sandbox", confinement,
		"--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules",
		"-c", "project_doc_max_bytes=0", "-c", `web_search="disabled"`,
		// The account's connectors come with the login, whatever the settings say.
		"-c", "features.apps=false", "-c", "features.plugins=false", "-c", "features.multi_agent=false",
	}
	if store := codexLoginStore(); store != "" {
		args = append(args, "-c", fmt.Sprintf("cli_auth_credentials_store=%q", store))
	}
	if s.tools == nil {
		args = append(args, "-c", "features.shell_tool=false")
	}
	if effort := s.agent.Thinking.Effort(); effort != "" {
		args = append(args, "-c", fmt.Sprintf("model_reasoning_effort=%q", effort))
	}
	return launch{args: append(args, "-"), stdin: s.instructions + "\n\n" + s.prompt}, nil
}

// codexLoginStore is the one setting of the user's without which Codex may not find its login.
func codexLoginStore() string {
	var settings struct {
		Store string `toml:"cli_auth_credentials_store"`
	}
	data, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(os.Getenv("HOME"), ".codex")), "config.toml"))
	_ = toml.Unmarshal(data, &settings) // without the setting, Codex has its default
	return settings.Store
}

func codexEvent(s *session, line []byte) error {
	var e struct {
		Type string
		Item struct {
			Type, Text, Command string
			Output              string `json:"aggregated_output"`
		}
		Error struct{ Message string }
		Usage tokenCounts
	}
	_ = json.Unmarshal(line, &e) // a line that is no event has no type
	switch done := e.Type == "item.completed"; {
	case done && e.Item.Type == "agent_message":
		s.Report = e.Item.Text
		s.tell(job.Event{Kind: job.EventSaid, Text: e.Item.Text})
	case done && slices.Contains([]string{"command_execution", "file_change", "mcp_tool_call"}, e.Item.Type):
		// Codex calls a whole job one turn, so its tool calls are counted instead.
		s.Usage.Turns++
		s.tell(job.Event{Kind: job.EventCall, Tool: e.Item.Type, Text: e.Item.Command, Usage: job.Usage(s.Usage)})
		s.tell(job.Event{Kind: job.EventResult, Tool: e.Item.Type, Text: e.Item.Output})
		if s.Usage.Turns >= s.agent.Turns() {
			return fmt.Errorf("it was stopped at its limit of %d turns", s.agent.Turns())
		}
	case e.Type == "turn.completed":
		s.finished, s.Usage.InputTokens, s.Usage.OutputTokens = true, e.Usage.Input, e.Usage.Output
		s.Usage.Turns++
	case e.Type == "turn.failed":
		s.failure = cmp.Or(e.Error.Message, "it gave no reason")
	}
	return nil
}
