package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/verify"
)

// editedGate returns the path of a workflow or of hook settings whose part that runs nomarmy changed.
func editedGate(f *verify.File) string {
	before, after := gateOf(f.Old), gateOf(f.New)
	switch {
	case reflect.DeepEqual(before, after):
		return ""
	case after == nil:
		return f.Old.Path
	}
	return f.Path
}

// hookScripts are git's hooks, which a repository may track in any folder. Any line of one can end it early.
var hookScripts = []string{"pre-commit", "pre-merge-commit", "pre-push"}

// agentSettings are the files in which coding agents keep their hooks, beside .github/hooks.
var agentSettings = []string{
	".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json",
}

// hookKeys are those of an agent's settings that bear on its hooks.
var hookKeys = []string{"hooks", "hooksConfig", "env", "disableAllHooks"}

// gateOf returns all in a file that decides whether and how nomarmy runs, or nil if it does not run.
func gateOf(v *verify.Version) any {
	if v == nil {
		return nil
	}
	file, text := strings.ToLower(v.Path), string(v.Text)
	isYAML := path.Ext(file) == ".yml" || path.Ext(file) == ".yaml"
	var document map[string]any
	var err error
	switch {
	case slices.Contains(hookScripts, path.Base(file)) && strings.Contains(text, "nomarmy"):
		return text
	case slices.Contains(agentSettings, file) || path.Dir(file) == ".github/hooks":
		document, err = hookSettings(v.Text)
	case isYAML && (isPipeline(file) || file == ".pre-commit-config.yaml"):
		err = yaml.Unmarshal(v.Text, &document)
	case path.Base(file) == "jenkinsfile":
		err = errors.ErrUnsupported
	default:
		return nil
	}
	switch {
	case err != nil && namesProgram(text):
		return text
	case err != nil || !runsProgram(document) && document["disableAllHooks"] != true:
		return nil
	case strings.Contains(file, "gitlab"):
		return gitlabGate(document)
	}
	delete(document, "ci") // the settings of pre-commit.ci's updates
	return gateParts("", document)
}

func isPipeline(file string) bool {
	folders := []string{".github/workflows/", ".github/actions/", ".gitlab/", ".circleci/", ".buildkite/", ".azure-pipelines/", ".woodpecker"}
	inFolder := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder) })
	return inFolder || strings.Contains(file, "gitlab-ci.") || strings.Contains(path.Base(file), "-pipelines")
}

func hookSettings(text []byte) (document map[string]any, err error) {
	if text, err = hujson.Standardize(slices.Clone(text)); err == nil {
		err = json.Unmarshal(text, &document)
	}
	maps.DeleteFunc(document, func(key string, _ any) bool { return !slices.Contains(hookKeys, key) })
	return document, err
}

// gitlabDefaults are the top-level keys of GitLab's file that are no job, and bear on every job.
var gitlabDefaults = []string{"workflow", "default", "include", "variables", "before_script", "image"}

// gitlabGate keeps the jobs that run nomarmy, with the templates that they extend or refer to.
func gitlabGate(document map[string]any) map[string]any {
	kept := map[string]any{}
	for grown := true; grown; {
		grown = false
		used := fmt.Sprint(kept)
		for name, item := range document {
			_, has := kept[name]
			template := strings.HasPrefix(name, ".") && strings.Contains(used, name)
			// A job of that name overrides the one that an included file defines.
			ours := runsProgram(item) || strings.Contains(name, "nomarmy")
			if !has && (ours || template || slices.Contains(gitlabDefaults, name)) {
				kept[name], grown = item, true
			}
		}
	}
	return kept
}

// gateParts drops the jobs, steps and hooks that have no bearing on those that run nomarmy.
func gateParts(key string, value any) any {
	independent := slices.Contains([]string{"jobs", "hooks", "repos", "Stop", "stop", "AfterAgent", "agentStop"}, key)
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, item := range value {
			if independent && runsProgram(item) || !independent && name != "name" && name != "run-name" {
				kept[name] = gateParts(name, item)
			}
		}
		return kept
	case []any:
		var kept []any
		for i, item := range value {
			// An earlier step can replace the program or its input, and a later one may act on its result.
			bears := key != "steps" || runsProgram(value[i:]) || strings.Contains(fmt.Sprint(item), "steps.")
			if bears && (!independent || runsProgram(item) || !runsProgram(value)) {
				kept = append(kept, gateParts("", item))
			}
		}
		return kept
	}
	return value
}

// commandKeys hold a command, or name an action, a hook or a template.
var commandKeys = []string{
	"run", "uses", "command", "commands", "entry", "repo", "image", "script", "before_script", "bash", "powershell", "component", "remote", "project",
}

func runsProgram(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			text, _ := item.(string)
			if slices.Contains(commandKeys, key) && holdsProgram(item) || key == "id" && strings.HasPrefix(text, "nomarmy") || runsProgram(item) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, runsProgram)
	}
	return false
}

// holdsProgram reads a command, or a list of them.
func holdsProgram(commands any) bool {
	if list, ok := commands.([]any); ok {
		return slices.ContainsFunc(list, holdsProgram)
	}
	text, _ := commands.(string)
	return namesProgram(text)
}

// programName leaves out comment lines, and names such as .nomarmy.yml and nomarmy.sarif.
var programName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*([^#\s].*[^\w.\n-]|[^#\w.\s-])?nomarmy(\.exe|\.git|\.sh|-action)?($|[^\w.-])`)
})

func namesProgram(text string) bool {
	return strings.Contains(text, "nomarmy") && programName().MatchString(text)
}
