package harness

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/composefile"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

// A composition gathers a Compose file's services, each after those that it depends on.
type composition struct {
	file        *composefile.File
	environment config.Environment
	// names maps the file's names to the contract's.
	names map[string]string
	// added is false while a service's dependencies are being added.
	added map[string]bool
	all   []services.Service
}

func composeServices(environment config.Environment, trusted fs.FS) ([]services.Service, error) {
	c := composition{environment: environment, names: map[string]string{}, added: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(environment.Services)) {
		if given := environment.Services[name]; given.Source == config.SourceCompose {
			if other, taken := c.names[given.Service]; taken {
				return nil, fmt.Errorf("%s and %s both name the Compose service %s", other, name, given.Service)
			}
			c.names[given.Service] = name
		}
	}
	if len(c.names) == 0 {
		return nil, nil
	}
	var err error
	if c.file, err = composefile.Read(trusted, ComposeFile(environment, trusted), environment.Env); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.names)) {
		if err := c.add(name); err != nil {
			return nil, err
		}
	}
	return c.all, nil
}

// ComposeFile names the file of the contract's compose services: its own choice, else the one that Compose would take.
func ComposeFile(environment config.Environment, tree fs.FS) string {
	usual := []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	if environment.Compose.File != "" {
		return environment.Compose.File
	}
	return usual[max(0, slices.IndexFunc(usual, func(name string) bool {
		_, err := fs.Stat(tree, name)
		return err == nil
	}))]
}

func (c *composition) add(name string) error {
	if done, seen := c.added[name]; done {
		return nil
	} else if seen {
		return fmt.Errorf("the Compose service %s depends on itself", name)
	}
	c.added[name] = false
	service, err := c.file.Service(name)
	if err != nil {
		return err
	}
	for i, other := range service.After {
		if err := c.add(other); err != nil {
			return err
		}
		service.After[i] = cmp.Or(c.names[other], other)
	}
	if own, declared := c.names[name]; declared {
		given := c.environment.Services[own]
		service.Name, service.Port = own, cmp.Or(service.Forward[given.Port], given.Port, service.Port)
		maps.Copy(service.Container.Env, given.Env)
		if given.Health != "" {
			service.Health = health(given.Health)
		}
	}
	c.added[name], c.all = true, append(c.all, service)
	return nil
}
