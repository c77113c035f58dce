package scan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/shell"
)

const bundleProfile = "bundle"

// addBundles proposes to build what is deployed and load its entry points, since unit tests
// cannot see a module that the bundle leaves out.
func (s *Survey) addBundles() {
	var commands []string
	add := func(file string, found []string) {
		for _, command := range found {
			s.drewOn(file)
			commands = appendNew(commands, shell.In(path.Dir(file), command))
		}
	}
	for _, file := range s.repo.Wanted("template.{yml,yaml}") {
		add(file, s.sam(file))
	}
	for _, file := range s.repo.Wanted("serverless.{yml,yaml}") {
		add(file, s.serverless(file))
	}
	for _, file := range s.repo.Wanted("*{lambda,Lambda}*.sh") {
		if name := path.Base(file); packs(name) {
			s.drewOn(file)
			commands = append(commands, s.assetScript("bash "+shell.Folder(file), s.repo.Text(file))...)
		}
	}
	for _, file := range s.repo.Wanted("package.json") {
		scripts := s.scripts(path.Dir(file))
		for _, name := range sorted(scripts) {
			if packs(name) && strings.Contains(name, "lambda") {
				add(file, s.assetScript("npm run "+shell.Quote(name), scripts[name]))
			}
		}
	}
	for _, file := range s.repo.Wanted("cdk.json") {
		add(file, []string{"npx cdk synth --quiet", "node -e " + shell.Quote(loadCDKAssets)})
	}
	if len(commands) > 0 {
		s.others[bundleProfile] = config.Profile{Commands: commands}
	}
}

func packs(name string) bool {
	return slices.ContainsFunc([]string{"build", "bundle", "pack", "asset"}, func(word string) bool { return strings.Contains(name, word) })
}

// readYAML keeps what it can of a file that has other shapes or faults: these files belong to other tools.
func readYAML[T any](s *Survey, file string) (value T) {
	_ = yaml.Unmarshal([]byte(s.repo.Text(file)), &value)
	return value
}

// The loaders take a Lambda handler, "folder/module.function", in the bundle's folder. Python's
// reads no .pth file, so an editable install cannot supply what the bundle lacks.
const (
	loadPython = `import importlib, site, sys; sys.path += site.getsitepackages([sys.executable.rsplit("/", 2)[0]]); ` +
		`m, f = sys.argv[1].rsplit(".", 1); getattr(importlib.import_module(m.replace("/", ".")), f)`
	loadNode = `const [, m, f] = process.argv[1].match(/(.*)\.(.*)/); ` +
		`import(path.resolve([".js", ".mjs", ".cjs"].map(e => m + e).find(fs.existsSync)))` +
		`.then(x => process.exit(x[f] ?? x.default?.[f] ? 0 : 1))`
	// Only a synthesised template says which asset holds which handler.
	loadCDKAssets = `let loaded = 0;
for (const file of fs.readdirSync("cdk.out").filter(f => f.endsWith(".template.json")))
  for (const { Properties: p, Metadata: m } of Object.values(JSON.parse(fs.readFileSync("cdk.out/" + file)).Resources ?? {})) {
    const cwd = path.resolve("cdk.out", m?.["aws:asset:path"] ?? "-");
    if (!p?.Handler || !fs.statSync(cwd, { throwIfNoEntry: false })?.isDirectory() || !/^(python|node)/.test(p.Runtime)) continue;
    const [program, ...options] = p.Runtime.startsWith("python") ? ["python3", "-S", "-c", String.raw` + "`" + loadPython + "`" + `]
      : ["node", "-e", String.raw` + "`" + loadNode + "`" + `];
    child_process.execFileSync(program, [...options, p.Handler], { cwd, stdio: "inherit" });
    loaded++;
  }
if (!loaded) throw new Error("cdk.out holds no Python or Node handler to load");`
)

// load returns the command that loads a handler, or "" for a runtime that is compiled.
func load(runtime, handler string) string {
	switch {
	case !strings.Contains(handler, "."):
	case strings.HasPrefix(runtime, "python"):
		return "python3 -S -c " + shell.Quote(loadPython, handler)
	case strings.HasPrefix(runtime, "node"):
		return "node -e " + shell.Quote(loadNode, handler)
	}
	return ""
}

func (s *Survey) sam(file string) (commands []string) {
	type function struct {
		Handler string `yaml:"Handler"`
		Runtime string `yaml:"Runtime"`
	}
	template := readYAML[struct {
		Globals   map[string]function `yaml:"Globals"`
		Resources map[string]struct {
			Type       string   `yaml:"Type"`
			Properties function `yaml:"Properties"`
		} `yaml:"Resources"`
	}](s, file)
	shared := template.Globals["Function"]
	for _, name := range sorted(template.Resources) {
		if resource := template.Resources[name]; resource.Type == "AWS::Serverless::Function" {
			commands = appendNew(commands, "sam build")
			own := resource.Properties
			if command := load(cmp.Or(own.Runtime, shared.Runtime), cmp.Or(own.Handler, shared.Handler)); command != "" {
				commands = append(commands, shell.In(".aws-sam/build/"+name, command))
			}
		}
	}
	return commands
}

func (s *Survey) serverless(file string) []string {
	type function struct{ Handler, Runtime string }
	service := readYAML[struct {
		Provider  function
		Functions map[string]function
	}](s, file)
	commands := []string{"npx serverless package"}
	for _, name := range sorted(service.Functions) {
		f := service.Functions[name]
		if command := load(cmp.Or(f.Runtime, service.Provider.Runtime, "node"), f.Handler); command != "" {
			// A function has an archive of its own, or shares the service's.
			own := shell.Quote(".serverless/" + name + ".zip")
			archive := `"$(ls ` + own + ` 2>/dev/null || ls -S .serverless/*.zip | head -n 1)"`
			unpacked := shell.Quote(".serverless/" + name + ".unpacked")
			commands = append(commands, `unzip -qo `+archive+` -d `+unpacked+" && cd "+unpacked+" && "+command)
		}
	}
	return commands
}

// assetScript runs a packaging script, then imports the modules at the top of its output that have a handler.
func (s *Survey) assetScript(run, script string) []string {
	commands := []string{run}
	for _, c := range shell.Calls(".", script) {
		for _, dir := range c.Values("-t --target --outdir --out-dir") {
			if strings.Contains(dir, "$") || c.Words[0] == "docker" || c.Has("esbuild") && slices.Contains(c.Values("--target"), dir) {
				continue
			}
			commands = appendNew(commands, shell.In(path.Join(c.Dir, dir), loadHandlers))
		}
	}
	if len(commands) == 1 {
		s.Notes = append(s.Notes, "The output folder of "+run+" is not plain to see: "+
			"add a command to the bundle profile that imports each entry point from it.")
	}
	return commands
}

const loadHandlers = `found=$(grep -lE '^def (lambda_)?handler\b|(exports\.|export .*)handler\b|\bhandler: ?\(\)' ` +
	`*.py *.js *.mjs *.cjs 2>/dev/null; true) && [ -n "$found" ] && ` +
	`for file in $found; do case $file in *.py) python3 -S -c '` + loadPython + `' "${file%.py}.__name__" ;; ` +
	`*) node -e '` + loadNode + `' "${file%.*}.handler" ;; esac || exit 1; done`
