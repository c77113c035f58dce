package project

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A Step is one script of a CI file, or one action that it uses, with the settings that hold for it.
type Step struct {
	// Job names the job that the step belongs to, in the systems that have jobs.
	Job    string
	Script string
	Line   int
	// Action is set where Script names an action or a hook, and is no shell code.
	Action bool
	// Setup is set for a script that only prepares the job, such as GitLab's before_script.
	Setup bool
	// Muted says why the step cannot fail the build, if it cannot.
	Muted string
	// If is the innermost condition on the step, as written.
	If  string
	Dir string
	// Machine is the kind of runner that the job asks for.
	Machine   string
	Env, With map[string]string
	// Matrix holds the first combination of the job's matrix.
	Matrix   map[string]string
	Services map[string]Container
}

// IsPipeline reports whether a file configures a CI system or pre-commit.
func IsPipeline(file string) bool {
	const (
		folders = ".github/workflows/ .github/actions/ .gitea/workflows/ .gitea/actions/ .forgejo/workflows/ .forgejo/actions/ " +
			".circleci/ .buildkite/ .woodpecker/ .gitlab/ azure-pipelines"
		names = ".gitlab-ci .travis .drone .woodpecker .cirrus .pre-commit-config bitbucket-pipelines appveyor .appveyor cloudbuild buildspec"
	)
	ext := path.Ext(file)
	return naming.Among(ext, ".yml .yaml") &&
		(naming.Among(strings.TrimSuffix(file, ext), names) || anyWord(folders, func(folder string) bool { return strings.HasPrefix(file, folder) }))
}

// Steps lists the steps of a CI file in order. It reports false for any other file, and for one that is not YAML.
//
// All systems are read alike: scripts stand under a few keys, and take their settings from the mappings around them.
func Steps(file string, text []byte) ([]Step, bool) {
	var root yaml.Node
	if !IsPipeline(file) || yaml.Unmarshal(text, &root) != nil {
		return nil, false
	}
	r := &ciReader{root: &root, flat: strings.HasPrefix(file, ".gitlab"), aliasBudget: maxAliasedNodes}
	r.walk(&root, "", Step{Dir: "."}, 0)
	return r.steps, true
}

const (
	scriptKeys = "run script scripts command commands cmd bash pwsh entry args test_script"
	actionKeys = "uses id"
	setupKeys  = "before_script before_install install"
	// maxAliasedNodes bounds what aliases may add to a file, which could otherwise grow without end.
	maxAliasedNodes = 20_000
	maxCIDepth      = 40
)

type ciReader struct {
	root *yaml.Node
	// flat is set for GitLab, whose jobs stand at the top of the file.
	flat        bool
	aliasBudget int
	inAlias     int
	steps       []Step
}

func (r *ciReader) walk(n *yaml.Node, key string, around Step, depth int) {
	if r.inAlias > 0 {
		r.aliasBudget--
		if r.aliasBudget < 0 || depth > maxCIDepth {
			return
		}
	}
	switch n.Kind {
	case yaml.ScalarNode:
		around.Script, around.Line = n.Value, n.Line
		around.Action, around.Setup = naming.Among(key, actionKeys), naming.Among(key, setupKeys)
		if around.Action || around.Setup || naming.Among(key, scriptKeys) {
			r.steps = append(r.steps, around)
		}
	case yaml.AliasNode:
		r.inAlias++
		r.walk(n.Alias, key, around, depth+1)
		r.inAlias--
	case yaml.MappingNode:
		r.mapping(n, key, around, depth)
	default:
		for _, child := range n.Content {
			r.walk(child, key, around, depth)
		}
	}
}

func (r *ciReader) mapping(n *yaml.Node, key string, around Step, depth int) {
	if r.flat && depth == 0 {
		around.take(valueAt(n, "default"))
	}
	if r.flat && depth == 1 {
		for _, parent := range scalars(valueAt(n, "extends")) {
			around.take(valueAt(r.root, parent))
		}
	}
	around.take(n)
	for pair := range slices.Chunk(n.Content, 2) {
		inner, name := around, pair[0].Value
		if key == "jobs" && around.Job == "" || r.flat && depth == 0 && !naming.Among(name, "default before_script") {
			inner.Job = name
		}
		r.walk(pair[1], name, inner, depth+1)
	}
}

// muting matches the settings, as key=value, with which a step never runs or never fails.
var muting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:continue-on-error|allow_failure|soft_fail|continueOnError|ignore_failure|skip)=true|` +
		`(?:if|condition|enabled|when)=(?:\$\{\{ *)?(?:false|0)(?: *&&.*| *\}\})?|if=.*&& *false\b.*|` +
		`when=(?:manual|never)|failure=ignore|stages=manual|rules=never)$`)
})

// take applies the settings of one mapping.
func (s *Step) take(n *yaml.Node) {
	for key, value := range pairs(n) {
		if only := onlyScalar(value); muting().MatchString(key + "=" + only) {
			s.Muted = key + ": " + only
		}
		switch key {
		case "on":
			if !runsOnChanges(value) {
				s.Muted = "no trigger on a push or pull request"
			}
		case "if":
			s.If = value.Value
		case "env", "variables", "environment":
			s.Env = overlaid(s.Env, variablesOf(value))
		case "with":
			s.With = variablesOf(value)
		case "working-directory", "workingDirectory":
			s.Dir = path.Clean(value.Value)
		case "defaults":
			s.Dir = path.Clean(cmp.Or(valueAt(value, "run", "working-directory").Value, s.Dir))
		case "runs-on":
			s.Machine = strings.Join(scalars(value), " ")
		case "strategy", "parallel":
			s.Matrix = firstCombination(valueAt(value, "matrix"))
		case "services":
			s.Services = overlaid(s.Services, containersOf(value))
		case "docker": // CircleCI's first image is the job's own.
			if len(value.Content) > 1 && value.Kind == yaml.SequenceNode {
				s.Services = containersOf(&yaml.Node{Kind: yaml.SequenceNode, Content: value.Content[1:]})
			}
		}
	}
}

func overlaid[T any](below, above map[string]T) map[string]T {
	all := map[string]T{}
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}

func runsOnChanges(on *yaml.Node) bool {
	return slices.ContainsFunc(append([]*yaml.Node{on}, on.Content...), func(n *yaml.Node) bool {
		return naming.Among(n.Value, "push pull_request pull_request_target merge_group workflow_call")
	})
}

func namesOtherSystem(n *yaml.Node) bool {
	value := strings.ToLower(n.Value)
	return strings.HasPrefix(value, "windows") || strings.HasPrefix(value, "macos") || slices.ContainsFunc(n.Content, namesOtherSystem)
}

// firstCombination takes the first value for Linux of each axis of a matrix, or else its first included entry.
func firstCombination(matrix *yaml.Node) map[string]string {
	first := func(n *yaml.Node) *yaml.Node {
		if n.Kind != yaml.SequenceNode || len(n.Content) == 0 {
			return n
		}
		return n.Content[max(slices.IndexFunc(n.Content, func(item *yaml.Node) bool { return !namesOtherSystem(item) }), 0)]
	}
	combination := map[string]string{}
	for axis, values := range pairs(first(matrix)) {
		if axis == "include" || axis == "exclude" {
			continue
		}
		combination[axis] = first(values).Value
		for field, value := range pairs(first(values)) {
			combination[axis+"."+field] = value.Value
		}
	}
	if len(combination) == 0 {
		return variablesOf(first(valueAt(matrix, "include")))
	}
	return combination
}
