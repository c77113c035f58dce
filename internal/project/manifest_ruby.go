package project

import (
	"regexp"
	"strings"
	"sync"
)

// A Gemfile is what the literals of a Gemfile or gemspec say. Each is a program, so it may do more.
type Gemfile struct {
	// Name is a gemspec's own gem.
	Name string
	// Ruby holds the requirements on Ruby's version, such as ">= 3.2".
	Ruby []string
	Gems []Dependency
	// Gemspecs are the folders whose gemspec it takes in, and Evaluates the other Gemfiles, from the repository's root.
	Gemspecs, Evaluates []string
}

var rubyToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|%q<[^>]*>|=>|:?\w+:?|,\s*|\S|\n`)
})

// A rubyCall is one statement: its method, and its literal arguments.
type rubyCall struct {
	method    string
	arguments []string
	options   map[string]string
	// opens is set if an "end" will close it.
	opens bool
}

func rubyCalls(text string) (calls []rubyCall) {
	var tokens []string
	for _, token := range rubyToken().FindAllString(text+"\n", -1) {
		switch {
		case token == "\n" || token == ";":
			if len(tokens) > 0 {
				calls = append(calls, readRubyCall(tokens))
			}
			tokens = nil
		case token[0] != '#':
			tokens = append(tokens, token)
		}
	}
	return calls
}

func readRubyCall(tokens []string) rubyCall {
	if len(tokens) > 2 && tokens[1] == "." {
		tokens = tokens[2:]
	}
	call := rubyCall{method: tokens[0], options: map[string]string{}}
	switch call.method {
	case "if", "unless", "case", "begin", "def", "while":
		call.opens = true
	}
	key := ""
	for i, token := range tokens[1:] {
		value, literal := rubyLiteral(token)
		switch {
		case token == "do":
			call.opens = true
		case token == "if" || token == "unless":
			return call
		case literal && i+2 < len(tokens) && tokens[i+2] == "=>":
			key = value
		case literal && key != "":
			call.options[key] = strings.TrimSpace(call.options[key] + " " + value)
		case literal:
			call.arguments = append(call.arguments, value)
		case len(token) > 1 && strings.HasSuffix(token, ":"):
			key = strings.TrimSuffix(token, ":")
		}
	}
	return call
}

// rubyLiteral reads a string or a symbol.
func rubyLiteral(token string) (value string, ok bool) {
	switch {
	case len(token) < 2:
		return "", false
	case token[0] == '"' || token[0] == '\'':
		return token[1 : len(token)-1], true
	case strings.HasPrefix(token, "%q<"):
		return token[len("%q<") : len(token)-1], true
	}
	return strings.CutPrefix(token, ":")
}

// ParseGemfile reads the Gemfile or gemspec at file.
func ParseGemfile(file string, data []byte) (g Gemfile) {
	var blocks []rubyCall
	for _, call := range rubyCalls(Text(data)) {
		first := append(call.arguments, "")[0]
		switch call.method {
		case "gem", "add_dependency", "add_runtime_dependency", "add_development_dependency":
			if first != "" {
				g.Gems = append(g.Gems, gemOf(file, call, blocks))
			}
		case "ruby", "required_ruby_version":
			g.Ruby = call.arguments
		case "name":
			g.Name = first
		case "gemspec":
			g.Gemspecs = append(g.Gemspecs, besideFile(file, "./"+call.options["path"]))
		case "eval_gemfile":
			g.Evaluates = append(g.Evaluates, besideFile(file, first))
		case "end":
			blocks = blocks[:max(0, len(blocks)-1)]
		}
		if call.opens {
			blocks = append(blocks, call)
		}
	}
	return g
}

func gemOf(file string, call rubyCall, blocks []rubyCall) Dependency {
	d := Dependency{Name: call.arguments[0], Version: strings.Join(call.arguments[1:], ", "), Dir: besideFile(file, call.options["path"])}
	groups := call.options["group"] + call.options["groups"]
	for _, block := range blocks {
		switch {
		case block.method == "group":
			groups += strings.Join(block.arguments, " ")
		case block.method == "path" && len(block.arguments) > 0:
			d.Dir = besideFile(file, block.arguments[0]+"/"+d.Name)
		}
	}
	d.Dev = call.method == "add_development_dependency" || groups != "" && !strings.Contains(groups, "production") &&
		!strings.Contains(groups, "default")
	return d
}

func gemfileManifest(file string, data []byte) (Manifest, error) {
	g := ParseGemfile(file, data)
	return Manifest{Name: g.Name, Dependencies: g.Gems}, nil
}

// A GemLock is a Gemfile.lock.
type GemLock struct {
	Gems []Dependency
	// Ruby and Bundler are the releases that wrote it, or "".
	Ruby, Bundler string
}

// ParseGemLock reads the Gemfile.lock at file.
func ParseGemLock(file string, data []byte) (lock GemLock) {
	const gemIndent = 4 // Its own dependencies are deeper.
	var section, dir string
	for line := range strings.Lines(Text(data)) {
		words := strings.Fields(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		switch {
		case len(words) == 0:
		case indent == 0:
			section, dir = strings.TrimSpace(line), ""
		case section == "BUNDLED WITH":
			lock.Bundler = words[0]
		case len(words) < 2:
		case section == "RUBY VERSION":
			lock.Ruby, _, _ = strings.Cut(words[1], "p")
		case section == "PATH" && words[0] == "remote:":
			dir = besideFile(file, words[1])
		case indent == gemIndent:
			lock.Gems = append(lock.Gems, Dependency{Name: words[0], Version: strings.Trim(words[1], "()"), Dir: dir, Indirect: true})
		}
	}
	return lock
}

func gemLockManifest(file string, data []byte) (Manifest, error) {
	return Manifest{Dependencies: ParseGemLock(file, data).Gems}, nil
}
