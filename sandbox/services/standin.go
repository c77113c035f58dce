package services

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A server is a database whose official image has a stand-in on conda-forge.
type server struct {
	// image is the image's name, and program the first word of its command.
	image, program string
	title          string
	port           int
	// packages lists the conda-forge packages for a tag's numbers, which may be empty.
	packages func(major, minor string) (packages, version string)
	// template fills $PREFIX/template, once.
	template string
	// start is the script that does what the image's entry point would, with $PREFIX, an empty $DATA and the command's arguments.
	start string
	// statements turns the image's variables into the SQL that start finds in $SQL.
	statements func(env map[string]string) []string
}

func servers() []server { return []server{postgres(), mysql(), redis()} }

// StandIns are services that need no container engine.
type StandIns struct {
	Services []Service
	// Servers is for [sandbox.Recipe.Servers].
	Servers []sandbox.Tool
	// Notes say what stands in for which image.
	Notes []string
}

// WithoutEngine replaces the official images of PostgreSQL, MySQL and Redis by
// conda-forge's packages of the same major version. They run in the sandbox
// itself. It reports false if any other container is among the services.
func WithoutEngine(all []Service) (StandIns, bool) {
	found := StandIns{Services: slices.Clone(all)}
	for i, service := range all {
		if service.Container == nil {
			continue
		}
		name, major, minor := parseImage(service.Container.Image)
		at := slices.IndexFunc(servers(), func(s server) bool { return s.image == name })
		if at < 0 {
			return StandIns{}, false
		}
		s := servers()[at]
		packages, version := s.packages(major, minor)
		tool := sandbox.Tool{Name: strings.TrimSpace(s.title + " " + version), Conda: packages, CondaSetup: s.template}
		standIn, ok := s.standIn(service, tool.Prefix())
		if !ok {
			return StandIns{}, false
		}
		found.Services[i], found.Servers = standIn, append(found.Servers, tool)
		found.Notes = append(found.Notes,
			fmt.Sprintf("for the service %s, conda-forge's %s stood in for the image %s", service.Name, tool.Name, service.Container.Image))
	}
	return found, true
}

// parseImage reads the reference of an official image. Its name is "" where a digest hides the version.
func parseImage(image string) (name, major, minor string) {
	const registry = `(?:(?:index\.|registry-1\.)?docker\.io/|mirror\.gcr\.io/|public\.ecr\.aws/docker/)?(?:library/)?`
	parts := regexp.MustCompile(`^` + registry + `([a-z]+)(?::(\d*)\.?(\d*)[\w.-]*)?(@.*)?$`).FindStringSubmatch(image)
	if parts == nil || parts[2] == "" && parts[4] != "" {
		return "", "", ""
	}
	return parts[1], parts[2], parts[3]
}

// standIn reports false for a container that runs something other than the server.
func (s server) standIn(service Service, prefix string) (Service, bool) {
	container, arguments := service.Container, service.Container.Command
	if len(arguments) > 0 && arguments[0] == s.program {
		arguments = arguments[1:]
	} else if len(arguments) > 0 && !strings.HasPrefix(arguments[0], "-") {
		return service, false
	}
	var statements []string
	if s.statements != nil {
		statements = s.statements(container.Env)
	}
	// The servers take a line's end for that of a statement.
	if len(container.Entrypoint) > 0 || strings.ContainsAny(strings.Join(statements, ""), "\r\n") {
		return service, false
	}
	enter := "export PREFIX=" + prefix + " PATH=" + prefix + "/bin:\"$PATH\"\n"
	service.Container, service.Env, service.Port = nil, maps.Clone(container.Env), cmp.Or(service.Port, s.port)
	service.Script = "set -e\n" + enter + "DATA=$(mktemp -d /var/tmp/service.XXXXXX)\nSQL=" + shell.Quote(strings.Join(statements, "\n")) +
		"\nset -- " + shell.Quote(arguments...) + "\n" + s.start
	if check := cmp.Or(service.Health.Script, shell.Quote(service.Health.Argv...)); check != "" {
		service.Health = Health{Script: enter + check}
	}
	return service, true
}

// pinned gives packages a version, unless that is empty.
func pinned(version string, names ...string) string {
	if version == "" {
		return strings.Join(names, " ")
	}
	return strings.Join(names, "="+version+" ") + "=" + version
}
