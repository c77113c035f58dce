package golang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

const (
	// buildFlags change what is compiled, so each way has its own cache entries.
	buildFlags  = "-race -trimpath -cover -covermode -coverpkg -tags -gcflags -mod"
	valuedFlags = "-covermode -coverpkg -tags -gcflags -mod -run -skip -count -timeout -p -parallel -coverprofile " +
		"-ldflags -bench -benchtime -cpu -o -exec -shuffle -vet"

	// scratchTest has the testing package compiled, which a base without tests would leave to every run.
	scratchTest = `mkdir -p nomarmy_warm && echo 'package warm; import "testing"; func Test(*testing.T) {}' >nomarmy_warm/warm_test.go && `
)

// A build is one way in which the commands compile.
type build struct {
	dir, verb       string
	flags, packages []string
}

// warm compiles what the commands will, and no more.
func warm(r install.Request, modules []string) (scripts []string) {
	var builds []build
	for _, use := range r.Calls("go gotestsum") {
		args := use.Args
		if use.Name == "gotestsum" {
			_, rest, _ := strings.Cut(strings.Join(args, " "), "-- ")
			args = strings.Fields("test " + cmp.Or(rest, "./..."))
		}
		if len(args) > 0 && naming.Among(args[0], "test vet build") {
			builds = append(builds, buildOf(use, args))
		}
	}
	if len(builds) == 0 {
		for _, dir := range modules {
			builds = append(builds, build{dir: dir, verb: "test", packages: []string{"./..."}})
		}
	}
	for _, b := range builds {
		scripts = append(scripts, shell.In(b.dir, b.script()))
	}
	slices.Sort(scripts)
	return slices.Compact(scripts)
}

func buildOf(use install.Use, args []string) build {
	b := build{dir: use.Dir, verb: args[0]}
	for i := 1; i < len(args) && args[i] != "-args"; i++ {
		name, value, joined := strings.Cut(strings.Replace(args[i], "--", "-", 1), "=")
		if !joined && naming.Among(name, valuedFlags) && i+1 < len(args) {
			i++
			value, joined = args[i], true
		}
		switch {
		case name == "-coverprofile":
			b.flags = append(b.flags, "-cover")
		case naming.Among(name, buildFlags) && joined:
			b.flags = append(b.flags, name+"="+value)
		case naming.Among(name, buildFlags):
			b.flags = append(b.flags, name)
		case name != "" && name[0] != '-':
			b.packages = append(b.packages, args[i])
		}
	}
	// Packages that a variable or a substitution lists may be any.
	if len(b.packages) == 0 && (use.Selective || slices.Contains(args, "")) {
		b.packages = []string{"./..."}
	} else if len(b.packages) == 0 {
		b.packages = []string{"."}
	}
	return b
}

// script links nothing, since no cache keeps a binary: -V makes the linker stop at once.
func (b build) script() string {
	arguments := shell.Quote(slices.Concat(b.flags, b.packages)...)
	switch b.verb {
	case "vet":
		return "go vet " + arguments
	case "build":
		return "go list -export -deps " + arguments + " >/dev/null"
	}
	return "{ " + scratchTest + "go test -ldflags=-V -exec=true " + arguments + " ./nomarmy_warm; rm -rf nomarmy_warm; }"
}
