package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// completeWord starts the call by which a shell asks for candidates. The words
// that follow are those typed so far, and the last is the one to complete.
const completeWord = "__complete"

type completionVerb struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"The shell: ${enum}."`
}

// Each script falls back on file names where there is no candidate.
func (v *completionVerb) Run() error {
	script := map[string]string{
		"bash": `_nomarmy() {
	local IFS=$'\n'
	COMPREPLY=($(nomarmy __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _nomarmy nomarmy`,
		"zsh": `#compdef nomarmy
_nomarmy() {
	local -a found
	found=(${(f)"$(nomarmy __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _nomarmy ]]; then _nomarmy; else compdef _nomarmy nomarmy; fi`,
		"fish": `function __nomarmy_complete
	set -l word (commandline -ct)
	set -l found (nomarmy __complete (commandline -opc)[2..] "$word" 2>/dev/null)
	if set -q found[1]; printf '%s\n' $found; else; __fish_complete_path "$word"; end
end
complete -c nomarmy -f -a '(__nomarmy_complete)'`,
	}
	_, err := fmt.Println(script[v.Shell])
	return err
}

// complete reads the command line's own model, so a new verb or flag needs no entry here.
func complete(node *kong.Node, words []string) []string {
	if len(words) == 0 {
		words = []string{""}
	}
	var pending *kong.Flag
	position, word := 0, words[len(words)-1]
	for _, typed := range words[:len(words)-1] {
		switch child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == typed }); {
		case typed == "=": // bash splits --flag=value in three
		case pending != nil:
			pending = nil
		case strings.HasPrefix(typed, "-"):
			pending = valueFlag(node, typed)
		case child >= 0:
			node, position = node.Children[child], 0
		default:
			position++
		}
	}
	var found []string
	name, _, joined := strings.Cut(word, "=")
	switch {
	case pending != nil:
		found, word = choices(pending.Value), strings.TrimPrefix(word, "=")
	case joined && valueFlag(node, name) != nil:
		for _, choice := range choices(valueFlag(node, name).Value) {
			found = append(found, name+"="+choice)
		}
	case strings.HasPrefix(word, "-"):
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			found = append(found, "--"+flag.Name)
		}
	case position < len(node.Positional):
		found = choices(node.Positional[position])
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				found = append(found, child.Name)
			}
		}
	}
	return slices.DeleteFunc(found, func(candidate string) bool { return !strings.HasPrefix(candidate, word) })
}

func valueFlag(node *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(node.AllFlags(false)...) {
		if "--"+flag.Name == word && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

func choices(value *kong.Value) (found []string) {
	switch {
	case value.Enum != "":
		return value.EnumSlice()
	case value.Name == "fail-on":
		return []string{verify.Review.String(), verify.Human.String(), verify.Blocked.String()}
	case value.Name == "mode":
		return []string{string(job.ModeImplement), string(job.ModeScout), string(job.ModeDecompose), string(job.ModeVerify)}
	case value.Name == "stakes":
		return []string{string(job.StakesNormal), string(job.StakesHigh)}
	case value.Name == "kind":
		for _, info := range verify.Kinds() {
			found = append(found, string(info.Kind))
		}
	}
	return found
}
