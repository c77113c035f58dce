package follow

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// parsedScripts holds scripts by path and text, so that one which both trees have is parsed once.
type parsedScripts map[[2]string]*verify.Version

// extensions are those of the scripts that have none, by their interpreter.
var extensions = map[string]string{"python": ".py", "node": ".js", "ruby": ".rb", "php": ".php"}

func (p parsedScripts) reader(ctx context.Context, tree fs.FS) shell.ProgramReader {
	resolver := resolve.New(ctx, tree)
	return func(file, dir, interpreter, text string) shell.Program {
		if syntax.LanguageOf(file) == "" {
			file += extensions[interpreter]
		}
		key := [2]string{file, text}
		if p[key] == nil {
			p[key] = verify.NewVersion(file, 0o644, []byte(text))
		}
		program, facts := shell.Program{Body: text}, p[key].Facts(ctx)
		if facts == nil {
			return program
		}
		if len(facts.Errors) == 0 {
			program.Body = programBody(facts)
		}
		for _, imported := range facts.Imports {
			program.Imports = append(program.Imports, resolver.Files(file, imported)...)
			if facts.Traits().Names.Submodules { // python -m also looks in the working folder
				program.Imports = append(program.Imports, resolver.Files(path.Join(dir, path.Base(file)), imported)...)
			}
		}
		for node := range facts.Root.Walk() {
			if node.Is(syntax.Call) && naming.Among(node.Name(), spawners) {
				program.Commands = append(program.Commands, spawned(node))
			}
		}
		return program
	}
}

// programBody is the canonical form of a script without its docstrings.
func programBody(facts *syntax.File) string {
	body := facts.Root.Canonical()
	for node := range facts.Root.Walk() {
		if node.IsDocstring() {
			body = strings.Replace(body, " "+node.Canonical(), "", 1)
		}
	}
	return body
}

const spawners = "exec execSync execFile execFileSync spawn spawnSync execa execaSync " +
	"system run call check_call check_output Popen popen sh shell_exec passthru Command"

// spawned is the command line that a call's literal arguments spell.
func spawned(call *syntax.Node) string {
	var words []string
	for _, arg := range call.Args() {
		parts := []*syntax.Node{arg}
		if arg.Is(syntax.List) {
			parts = arg.Children
		}
		for _, part := range parts {
			switch {
			case part.Is(syntax.String):
				words = append(words, part.Value)
			case part.Path() == "sys.executable":
				words = append(words, "python")
			case part.Path() == "process.execPath":
				words = append(words, "node")
			}
		}
	}
	return strings.Join(words, " ")
}
