package scan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
)

const bundleProfile = "bundle"

// addBundles proposes to build what is deployed and load its entry points, since unit tests
// cannot see a module that the bundle leaves out.
func (s *Survey) addBundles() {
	var commands []string
	add := func(file string, found []string) {
		for _, command := range found {
			s.drewOn(file)
			commands = appendNew(commands, install.In(path.Dir(file), command))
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
			commands = append(commands, s.assetScript("bash "+install.Folder(file), s.repo.Text(file))...)
		}
	}
	for _, file := range s.repo.Wanted("package.json") {
		scripts := s.scripts(path.Dir(file))
		for _, name := range sorted(scripts) {
			if packs(name) && strings.Contains(name, "lambda") {
				add(file, s.assetScript("npm run "+install.Quote(name), scripts[name]))
			}
		}
	}
	for _, file := range s.repo.Wanted("cdk.json") {
		add(file, []string{"npx cdk synth --quiet", "node -e " + install.Quote(loadCDKAssets)})
	}
	if len(commands) > 0 {
		s.Contract.Verification[bundleProfile] = config.Profile{Commands: commands}
	}
}

func packs(name string) bool {
	return slices.ContainsFunc([]string{"build", "bundle", "pack", "asset"}, func(word string) bool { return strings.Contains(name, word) })
}

func (s *Survey) scripts(dir string) map[string]string {
	manifest, _ := project.ParsePackageJSON(s.repo.Read(path.Join(dir, "package.json")))
	return manifest.Scripts
}

// The loaders take a Lambda handler, "folder/module.function", in the bundle's folder. Python's
// reads no .pth file, so an editable install cannot supply what the bundle lacks.
const (
	loadPython = `import importlib, site, sys; sys.path += site.getsitepackages([sys.executable.rsplit("/", 2)[0]]); ` +
		`m, f = sys.argv[1].rsplit(".", 1); getattr(importlib.import_module(m.replace("/", ".")), f)`
	loadNode = `const [, m, f] = process.argv[1].match(/(.*)\.(.*)/); ` +
		`import(path.resolve([".js", ".mjs", ".cjs"].map(e => m + e).find(fs.existsSync))).then(x => process.exit(x[f] ?? x.default?.[f] ? 0 : 1))`
	// Only a synthesised template says which asset holds which handler.
	loadCDKAssets = `let loaded = 0;
for (const file of fs.readdirSync("cdk.out").filter(f => f.endsWith(".template.json")))
  for (const { Properties: p, Metadata: m } of Object.values(JSON.parse(fs.readFileSync("cdk.out/" + file)).Resources ?? {})) {
    const cwd = path.resolve("cdk.out", m?.["aws:asset:path"] ?? "-");
    if (!p?.Handler || !fs.statSync(cwd, { throwIfNoEntry: false })?.isDirectory() || !/^(python|node)/.test(p.Runtime)) continue;
    const [program, ...options] = p.Runtime.startsWith("python") ? ["python3", "-S", "-c", String.raw` + "`" + loadPython + "`" + `] : ["node", "-e", String.raw` + "`" + loadNode + "`" + `];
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
		return "python3 -S -c " + install.Quote(loadPython, handler)
	case strings.HasPrefix(runtime, "node"):
		return "node -e " + install.Quote(loadNode, handler)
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
			if command := load(cmp.Or(resource.Properties.Runtime, shared.Runtime), cmp.Or(resource.Properties.Handler, shared.Handler)); command != "" {
				commands = append(commands, install.In(".aws-sam/build/"+name, command))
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
			own := install.Quote(".serverless/" + name + ".zip")
			unpacked := install.Quote(".serverless/" + name + ".unpacked")
			commands = append(commands, `unzip -qo "$(ls `+own+` 2>/dev/null || ls -S .serverless/*.zip | head -n 1)" -d `+unpacked+" && cd "+unpacked+" && "+command)
		}
	}
	return commands
}

// assetScript runs a packaging script, then imports the modules at the top of its output that have a handler.
func (s *Survey) assetScript(run, script string) []string {
	commands := []string{run}
	for _, c := range calls(".", script) {
		for _, dir := range c.values("-t", "--target", "--outdir", "--out-dir") {
			if strings.Contains(dir, "$") || c.words[0] == "docker" || slices.Contains(c.words, "esbuild") && slices.Contains(c.values("--target"), dir) {
				continue
			}
			commands = appendNew(commands, install.In(path.Join(c.dir, dir), loadHandlers))
		}
	}
	if len(commands) == 1 {
		s.Notes = append(s.Notes, "The output folder of "+run+" is not plain to see: add a command to the bundle profile that imports each entry point from it.")
	}
	return commands
}

const loadHandlers = `found=$(grep -lE '^def (lambda_)?handler\b|(exports\.|export .*)handler\b|\bhandler: ?\(\)' *.py *.js *.mjs *.cjs 2>/dev/null; true) && [ -n "$found" ] && ` +
	`for file in $found; do case $file in *.py) python3 -S -c '` + loadPython + `' "${file%.py}.__name__" ;; *) node -e '` + loadNode + `' "${file%.*}.handler" ;; esac || exit 1; done`
