package config

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/shell"
)

// A Command is one command of a profile, as a contract spells it out.
type Command struct {
	Run string `yaml:"run" json:"run" want:"required"`
	// Dir is the folder that it runs in, from the repository's root. The NOMARMY_* lists are cut to it, and relative to it.
	Dir string `yaml:"dir,omitempty" json:"dir,omitempty"`
	// Paths, if any, are the files that it checks. It is skipped where a change touches none of them,
	// unless the change touches a file that no command's Paths cover.
	Paths []Pattern `yaml:"paths,omitempty" json:"paths,omitempty"`
}

// Script is the command as it runs from the repository's root.
func (c Command) Script() string { return shell.In(path.Clean(c.Dir), c.Run) }

func (c Command) plain() bool { return c.Dir == "" && len(c.Paths) == 0 }

// MarshalYAML writes a command without a folder and paths as its text alone.
func (c Command) MarshalYAML() (any, error) {
	type fields Command
	if c.plain() {
		return c.Run, nil
	}
	return fields(c), nil
}

// UnmarshalYAML reads a command's text alone, or its keys.
func (c *Command) UnmarshalYAML(decode func(any) error) error {
	type fields Command
	if decode(&c.Run) == nil {
		return nil
	}
	return decode((*fields)(c))
}

func (c Command) check(at place) {
	if c.Dir != "" && (!fs.ValidPath(path.Clean(c.Dir)) || strings.ContainsAny(c.Dir, "\\\n")) {
		at.Key("dir").Errorf(`must be a folder inside the repository, such as "backend"`)
	}
	checkEach(c.Paths, at.Key("paths"), Pattern.check)
}

// Add appends a command to the profile.
func (p *Profile) Add(c Command) {
	script := c.Script()
	// A script that is listed twice runs wherever either entry asks for it.
	if earlier := p.Command(script); slices.Contains(p.Commands, script) {
		if len(earlier.Paths) > 0 && len(c.Paths) > 0 {
			c.Paths = slices.Concat(earlier.Paths, c.Paths)
		} else {
			c.Paths = nil
		}
	}
	p.Commands = append(slices.Clip(p.Commands), script)
	p.Scoped = slices.DeleteFunc(slices.Clone(p.Scoped), func(other Command) bool { return other.Script() == script })
	if !c.plain() {
		p.Scoped = append(p.Scoped, c)
	}
}

// Command returns one of the profile's Commands with its folder and paths, if it has any.
func (p Profile) Command(script string) Command {
	if i := slices.IndexFunc(p.Scoped, func(c Command) bool { return c.Script() == script }); i >= 0 {
		return p.Scoped[i]
	}
	return Command{Run: script}
}

// For returns the profile without the commands whose Paths none of the changed files is among.
// A file that no command's Paths cover may matter to any command, so it keeps them all, as does an empty change.
func (p Profile) For(changed []string) Profile {
	covers := func(script, file string) bool {
		return slices.ContainsFunc(p.Command(script).Paths, func(pattern Pattern) bool { return pattern.Guards(file) })
	}
	uncovered := func(file string) bool {
		return !slices.ContainsFunc(p.Commands, func(script string) bool { return covers(script, file) })
	}
	if len(changed) == 0 || slices.ContainsFunc(changed, uncovered) {
		return p
	}
	narrowed := p
	narrowed.Commands = slices.DeleteFunc(slices.Clone(p.Commands), func(script string) bool {
		return len(p.Command(script).Paths) > 0 && !slices.ContainsFunc(changed, func(file string) bool { return covers(script, file) })
	})
	return narrowed
}

// writtenProfile is a profile as a file holds it.
type writtenProfile struct {
	Environment           Level     `yaml:"environment,omitempty" want:"oneof=none basic integration e2e"`
	Commands              []Command `yaml:"commands" want:"required,short=run"`
	TimeoutSeconds        int       `yaml:"timeout_seconds,omitempty" want:"min=1,max=86400"`
	CommandTimeoutSeconds int       `yaml:"command_timeout_seconds,omitempty" want:"min=1,max=86400"`
}

// MarshalYAML writes each command with its folder and paths.
func (p Profile) MarshalYAML() (any, error) {
	written := writtenProfile{Environment: p.Environment, TimeoutSeconds: p.TimeoutSeconds, CommandTimeoutSeconds: p.CommandTimeoutSeconds}
	for _, script := range p.Commands {
		written.Commands = append(written.Commands, p.Command(script))
	}
	return written, nil
}

// UnmarshalYAML reads a profile whose commands may have folders and paths.
func (p *Profile) UnmarshalYAML(decode func(any) error) error {
	var written writtenProfile
	err := decode(&written)
	*p = Profile{Environment: written.Environment, TimeoutSeconds: written.TimeoutSeconds, CommandTimeoutSeconds: written.CommandTimeoutSeconds}
	for _, c := range written.Commands {
		p.Add(c)
	}
	return err
}

func (p Profile) check(at place) {
	for i, script := range p.Commands {
		p.Command(script).check(at.Key("commands").Index(i))
	}
}
