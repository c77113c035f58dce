package scan

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// usualPorts also says which of a compose file's images are things that tests talk to.
var usualPorts = map[string]int{
	"postgres": 5432, "postgis": 5432, "pgvector": 5432, "timescaledb": 5432, "mysql": 3306, "mariadb": 3306, "redis": 6379,
	"valkey": 6379, "mongo": 27017, "rabbitmq": 5672, "memcached": 11211, "elasticsearch": 9200, "opensearch": 9200,
	"minio": 9000, "localstack": 4566, "kafka": 9092, "nats": 4222, "dynamodb-local": 8000, "mailhog": 1025, "mailpit": 1025,
}

// A container is a service of a CI job.
type container project.Container

// ports returns the first published port, outside and inside.
func (c container) ports() (outside, inside string) {
	if len(c.Ports) == 0 {
		usual := strconv.Itoa(usualPorts[project.Container(c).ImageName()])
		return usual, usual
	}
	mapping, _, _ := strings.Cut(c.Ports[0], "/")
	parts := strings.Split(mapping, ":")
	return parts[max(0, len(parts)-2)], parts[len(parts)-1]
}

func (c container) port() int {
	_, inside := c.ports()
	port, _ := strconv.ParseUint(inside, 10, 16)
	return int(port)
}

func (c container) health() string {
	for _, run := range shell.Calls(".", "docker "+strings.ReplaceAll(c.Options, "\n", " ")) {
		if commands := run.Values("--health-cmd"); len(commands) > 0 && !strings.Contains(commands[0], "$") {
			return commands[0]
		}
	}
	return ""
}

// redirect points the variables that find the service on CI's loopback at its name.
func (c container) redirect(env map[string]string, name string, only bool) {
	outside, inside := c.ports()
	for key, value := range env {
		for _, host := range []string{"localhost", "127.0.0.1"} {
			if value == host && strings.Contains(key, "HOST") && (only || strings.Contains(key, strings.ToUpper(name))) {
				value = name
			}
			value = strings.ReplaceAll(value, host+":"+outside, name+":"+inside)
			if only {
				value = strings.ReplaceAll(value, "@"+host+"/", "@"+name+"/")
			}
		}
		if value == outside && strings.Contains(key, "PORT") {
			value = inside
		}
		env[key] = value
	}
}

// plain keeps the variables whose values are written out and are no credentials.
func (s *Survey) plain(all map[string]string, file string) map[string]string {
	kept := map[string]string{}
	for _, name := range sorted(all) {
		switch value := all[name]; {
		case !isWord(name, "_") || name[0] <= '9' || strings.Contains(value, "$"):
		case holdsSecret(name + "=" + value):
			s.Notes = appendNew(s.Notes, name+" in "+file+" looks like a credential, so it is left out.")
		default:
			kept[name] = value
		}
	}
	return kept
}

func holdsSecret(line string) bool { return secrets.Redact(line) != line }

func (s *Survey) addService(j job, name string, env map[string]string) {
	given := container(j.services[name])
	if !isName(name) || !isWord(given.Image, "-_./:@") {
		s.Notes = appendNew(s.Notes, "A service in "+j.file+" has no fixed name or image, so it is left out.")
		return
	}
	if s.portTaken(name, given.port()) {
		s.Notes = appendNew(s.Notes, "The service "+name+" of "+j.file+" is left out, since another has its port.")
		maps.DeleteFunc(env, func(key, _ string) bool { return strings.Contains(key, strings.ToUpper(name)) })
		return
	}
	s.needsServices = true
	s.Contract.Environment.Services[name] = config.Service{
		Source: config.SourceImage, Image: given.Image, Env: s.plain(given.Env, j.file), Port: given.port(), Health: given.health(),
	}
	given.redirect(env, name, len(j.services) == 1)
}

// portTaken reports whether another service has the port. They all share one loopback.
func (s *Survey) portTaken(name string, port int) bool {
	for other, service := range s.Contract.Environment.Services {
		if other != name && port != 0 && service.Port == port {
			return true
		}
	}
	return false
}

// addComposed declares the services that a job starts with docker compose.
func (s *Survey) addComposed(c call) {
	for _, inner := range c.reached {
		up := slices.Index(inner.Words, "up")
		if up < 0 || !inner.Has("compose docker-compose") || !fs.ValidPath(inner.Dir) {
			continue
		}
		names := append(inner.Values("-f --file"), "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
		wanted := slices.DeleteFunc(slices.Clone(inner.Words[up+1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
		if file := s.repo.First(inner.Dir, names...); file != "" {
			s.needsServices = s.addFromCompose(file, wanted) || s.needsServices
		}
	}
}

// addCompose declares the compose file's databases and queues, unless CI has said which ones the tests need.
func (s *Survey) addCompose() {
	candidates := slices.Concat(s.repo.Glob(".", "{docker-,}compose[.-]{test,ci}.{yml,yaml}"), s.repo.Wanted("{docker-,}compose.{yml,yaml}"))
	if len(s.Contract.Environment.Services) == 0 && len(candidates) > 0 {
		s.addFromCompose(candidates[0], nil)
	}
}

// addFromCompose declares the databases and queues among the wanted services, or among all, and reports whether there were any.
func (s *Survey) addFromCompose(file string, wanted []string) (added bool) {
	environment := &s.Contract.Environment
	if environment.Compose.File != "" && environment.Compose.File != file {
		return false
	}
	defined := s.composeServices(file)
	for _, name := range sorted(defined) {
		service := defined[name]
		port := usualPorts[service.ImageName()]
		if port != 0 && !s.portTaken(name, port) && isName(name) && !service.Built && (len(wanted) == 0 || slices.Contains(wanted, name)) {
			environment.Services[name], added = config.Service{Source: config.SourceCompose, Service: name, Port: port}, true
		}
	}
	if added {
		s.drewOn(file)
		environment.Compose.File = file
	}
	return added
}

func (s *Survey) composeServices(file string) map[string]project.Container {
	return project.ComposeServices([]byte(s.repo.Text(file)))
}
