package subscription

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/job"
)

var gemini = vendor{
	program:   "gemini",
	providers: []string{"google", "gemini", "gemini-cli", "google-gemini-cli"},
	login:     []string{"GEMINI_CLI_HOME", "GOOGLE_CLOUD_PROJECT", "GOOGLE_GENAI_USE_GCA"},
	advice: "Gemini CLI needs a Code Assist Standard or Enterprise login. With a personal Google account, use an API key: " +
		"nomarmy agents add google --model MODEL",
	launch: launchGemini,
	event:  geminiEvent,
}

const geminiPrefix = "mcp_" + serverName + "_"

// launchGemini gives the empty folder settings of its own. They outrank the
// user's, and leave an administrator's in force.
func launchGemini(s *session) (launch, error) {
	ours, servers := []string{}, object{}
	if s.server != nil {
		for _, name := range s.server.names {
			ours = append(ours, geminiPrefix+name)
		}
		servers[serverName] = object{
			"httpUrl": s.server.url, "headers": object{"Authorization": s.server.authorization}, "trust": true, "timeout": callTimeout.Milliseconds(),
		}
	}
	folder := filepath.Join(s.dir, ".gemini")
	err := writeSettings(filepath.Join(folder, "settings.json"), object{
		// A core list loads no built-in tool that it does not name, and denies all other calls.
		"tools":        object{"core": ours, "allowed": ours, "discoveryCommand": "", "sandbox": false},
		"mcpServers":   servers,
		"hooksConfig":  object{"enabled": false},
		"skills":       object{"enabled": false},
		"experimental": object{"enableAgents": false},
		"model":        object{"maxSessionTurns": s.agent.Turns()},
	})
	if err == nil {
		// Without this file, the program would take one from a shared folder above.
		err = os.WriteFile(filepath.Join(folder, ".env"), nil, 0o600)
	}
	return launch{
		args: []string{
			"--output-format", "stream-json", "--model=" + s.model, "--approval-mode", "default", "--extensions", "none",
			"--allowed-mcp-server-names", serverName,
		},
		env: []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		// An @ that no backslash precedes would read a file.
		stdin: s.instructions + ` Below, each at sign has been given a backslash, which is no part of the text.` + "\n\n" +
			strings.ReplaceAll(s.prompt, "@", `\@`),
	}, err
}

// tokenCounts is how Gemini CLI and Codex report usage.
type tokenCounts struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

func geminiEvent(s *session, line []byte) error {
	var e struct {
		Type, Role, Content, Status string
		Tool                        string `json:"tool_name"`
		ID                          string `json:"tool_id"`
		Error                       struct{ Message string }
		Stats                       tokenCounts
	}
	_ = json.Unmarshal(line, &e) // a line that is no event has no type
	switch {
	case e.Type == "message" && e.Role == "assistant":
		s.Report += e.Content
	case e.Type == "tool_use":
		// The report is what follows the last call.
		s.Usage.Turns++
		s.tell(job.Event{Kind: job.EventSaid, Text: s.Report, Usage: job.Usage(s.Usage)})
		s.Report = ""
		if !strings.HasPrefix(e.Tool, geminiPrefix) {
			s.foreign[e.ID] = e.Tool
		}
	case e.Type == "tool_result" && e.Status == "success" && s.foreign[e.ID] != "":
		return s.unconfined(s.foreign[e.ID])
	case e.Type == "result":
		s.finished, s.Usage = true, model.Usage{InputTokens: e.Stats.Input, OutputTokens: e.Stats.Output, Turns: s.Usage.Turns + 1}
		if e.Status != "success" {
			s.failure = cmp.Or(e.Error.Message, "it gave no reason")
		}
	}
	return nil
}
