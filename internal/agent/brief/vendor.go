package brief

import (
	"cmp"
	"strings"

	"github.com/nomarmy/nomarmy/config"
)

var vendors = []struct {
	name  string
	signs []string
}{
	{"anthropic", []string{"anthropic", "claude", "sonnet", "opus", "haiku"}},
	{"openai", []string{"gpt", "codex"}},
	{"google", []string{"google", "gemini", "gemma"}},
	{"xai", []string{"xai", "grok"}},
	{"deepseek", []string{"deepseek"}},
	{"qwen", []string{"qwen"}},
	{"mistral", []string{"mistral", "devstral", "codestral"}},
}

// Vendor names who made the model that an agent runs, so that two routes to one
// maker's models count as one opinion. It is empty for the zero Agent.
func Vendor(agent config.Agent, model string) string {
	for _, text := range []string{model, agent.Provider} {
		for _, vendor := range vendors {
			for _, sign := range vendor.signs {
				if strings.Contains(strings.ToLower(text), sign) {
					return vendor.name
				}
			}
		}
	}
	return cmp.Or(strings.TrimPrefix(agent.Provider, "azure-"), string(agent.Kind))
}
