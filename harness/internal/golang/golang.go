// Package golang plans the download of Go modules.
package golang

import (
	"fmt"
	"go/version"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Ecosystem returns the Go ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{Programs: "go gofmt gotestsum golangci-lint staticcheck ginkgo", Plan: plan, Tests: tests, Declares: declares}
}

func plan(r install.Request) install.Plan {
	p := install.Plan{
		// A read-only module cache could not be pruned.
		Env: map[string]string{"GOMODCACHE": sandbox.DepsDir + "/go/mod", "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "auto"},
		// -count=1 keeps a cached result from standing in for a run.
		RunEnv: map[string]string{"GOCACHE": sandbox.CacheDir + "/go-build", "GOFLAGS": "-modcacherw -count=1", "GOPROXY": "off"},
		Carry:  []string{"go-build"},
	}
	newest := "1"
	chosen := chosenModules(r)
	for _, dir := range chosen {
		if wanted := parse(r, dir).Go; version.Compare("go"+wanted, "go"+newest) > 0 {
			newest = wanted
		}
		step := install.Step{Name: "go mod download", Manager: install.GoModules, Phase: install.Download, Dir: dir, Script: download}
		if !r.Credentials.Covers(install.GoModules) {
			step.Script = throughCache + download
		}
		if vendored(r, dir) {
			// The go command may still have to fetch the toolchain that go.mod names.
			step.Name, step.Script = "go version", "go version"
		}
		step.Inputs = r.Inputs(inputs(r, dir)...)
		p.Add(step)
	}
	if len(chosen) > 0 && !r.Credentials.Covers(install.GoModules) {
		keep := install.Keep("go-modules", `"$GOMODCACHE/cache/download"`)
		p.Add(install.Step{Name: "keep the Go modules", Manager: install.GoModules, Phase: install.Build, Dir: ".", Script: keep})
	}
	p.Warm = warm(r, chosen)
	p.Require(toolchain(newest))
	return p
}

// chosenModules lists the modules that the commands use. In a workspace, any command can use them all.
func chosenModules(r install.Request) []string {
	all := modules(r)
	dirs := r.ChosenDirs(all)
	for _, dir := range dirs {
		if work := r.Nearest(dir, "go.work"); work != "" {
			dirs = append(dirs, members(r, work)...)
		}
	}
	return slices.DeleteFunc(files.Shallowest(dirs), func(dir string) bool { return !slices.Contains(all, dir) })
}

// throughCache serves the last install's downloads as the first proxy, so that only what go.mod still names arrives, checked against go.sum.
const throughCache = `export GOPROXY="file://$NOMARMY_CACHE/go-modules,$(cd / && go env GOPROXY)"` + "\n"

// download leaves the sums as they were, and with them the go command's verdict on an untidy module.
const download = `had=$(ls go.sum 2>/dev/null || true)
go mod download
[ -n "$had" ] || rm -f go.sum`

func modules(r install.Request) []string {
	dirs := files.Dirs(r.Wanted("go.mod"))
	for _, work := range r.Wanted("go.work") {
		dirs = append(dirs, members(r, work)...)
	}
	return slices.DeleteFunc(files.Shallowest(dirs), func(dir string) bool { return r.First(dir, "go.mod") == "" })
}

// parse gives an empty file for a faulty one, which the go command will name.
func parse(r install.Request, dir string) project.GoMod {
	m, _ := project.ParseGoMod(r.Read(path.Join(dir, "go.mod")))
	return m
}

// members lists the folders that a go.work uses or replaces modules with.
func members(r install.Request, work string) []string {
	m, _ := project.ParseGoWork(r.Read(work))
	return m.Folders(work)
}

func inputs(r install.Request, dir string) (paths []string) {
	dirs := []string{dir}
	if work := r.Nearest(dir, "go.work"); work != "" {
		paths = []string{work, work + ".sum"}
		dirs = append(dirs, members(r, work)...)
	}
	for _, dir := range dirs {
		for _, local := range append(parse(r, dir).Folders(path.Join(dir, "go.mod")), dir) {
			paths = append(paths, path.Join(local, "go.mod"), path.Join(local, "go.sum"))
		}
	}
	return paths
}

func vendored(r install.Request, dir string) bool {
	if work := r.Nearest(dir, "go.work"); work != "" {
		dir = path.Dir(work)
	}
	return r.First(dir, "vendor/modules.txt") != ""
}

// toolchain asks for no more than Go 1.21, which fetches any later toolchain as a module.
func toolchain(wanted string) sandbox.Tool {
	minor := 21
	if lang := version.Lang("go" + wanted); version.Compare(lang, "go1.21") < 0 {
		minor = 17 // The first whose download is complete from go.mod alone.
		if version.Compare(lang, "go1.17") > 0 {
			_, _ = fmt.Sscanf(lang, "go1.%d", &minor)
		}
	}
	return sandbox.Tool{
		Name:  fmt.Sprintf("go >=1.%d", minor),
		Check: fmt.Sprintf(`[ "$(cd / && go version | sed 's/^[^.]*\.\([0-9]*\).*/\1/')" -ge %d ]`, minor),
		Conda: "go-nocgo c-compiler cxx-compiler", CondaEnv: "CGO_ENABLED=1 CC=cc CXX=c++",
		Install: install.Fetcher() + `release=$(curl -fsSL 'https://go.dev/VERSION?m=text' | head -n 1)
rm -rf /usr/local/go
archive="https://dl.google.com/go/$release.linux-$arch.tar.gz"
fetch "$archive" /tmp/go.tgz "$archive.sha256"
tar -xzf /tmp/go.tgz -C /usr/local && rm /tmp/go.tgz
ln -sf /usr/local/go/bin/go /usr/local/go/bin/gofmt /usr/local/bin`,
	}
}

func tests(r install.Request) (commands []string) {
	tested := map[string]bool{}
	for _, dir := range files.Dirs(r.Find("*_test.go")) {
		tested[path.Dir(r.Nearest(dir, "go.mod"))] = true
	}
	for i, dir := range modules(r) {
		if !tested[dir] && (i > 0 || len(tested) > 0) {
			continue
		}
		command := "go test ./..."
		if work := r.Nearest(dir, "go.work"); work != "" && !slices.Contains(members(r, work), dir) {
			command = "GOWORK=off " + command
		}
		commands = append(commands, shell.In(dir, command))
	}
	return commands
}

func declares(r install.Request, name string) string {
	for _, dir := range modules(r) {
		for _, require := range parse(r, dir).Require {
			if !require.Indirect && strings.HasPrefix(require.Name+"/", name+"/") {
				return path.Join(dir, "go.mod")
			}
		}
	}
	return ""
}
