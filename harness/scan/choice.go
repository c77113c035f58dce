package scan

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// A choice is a job, with its calls that test one language in one folder.
type choice struct {
	job
	// before are its calls up to the first of tests.
	before, tests []call
}

// specialJobs are words in the names of jobs and scripts that test something other than the plain product.
const specialJobs = "e2e integration ui browser legacy latest upgrade fuzz performance bench storybook migration migrations examples docs lint"

// measuringJobs are words in the names of those that run the plain tests, but slowly.
const measuringJobs = "race coverage"

// weight is lowest for the job that needs least, which is the nearest to a plain run of the tests.
func (c choice) weight() int {
	const build, service, measuring, special = 10, 1000, 5000, 10_000
	weight := service*len(c.services) + build*len(builds(c.before)) + len(c.tests[0].env)
	switch {
	case c.named(specialJobs):
		weight += special
	case c.named(measuringJobs):
		weight += measuring
	}
	return weight
}

func (c choice) named(words string) bool {
	return shell.Call{Words: naming.Words(path.Base(c.file) + " " + c.name + " " + c.tests[0].script())}.Has(words)
}

// bestJobs chooses the jobs for each language and folder: the lightest, and those beside it that run other parts of the suite.
func bestJobs(jobs []job) (suites [][]choice) {
	var all []choice
	for _, j := range jobs {
		all = append(all, choicesOf(j)...)
	}
	for len(all) > 0 {
		first := all[0].tests[0]
		same := func(c choice) bool { return sameSuite(c.tests[0], first) }
		rivals := slices.DeleteFunc(slices.Clone(all), func(c choice) bool { return !same(c) })
		slices.SortStableFunc(rivals, func(a, b choice) int { return a.weight() - b.weight() })
		chosen := rivals[:1:1]
		for _, c := range rivals[1:] {
			known := slices.ContainsFunc(chosen, func(other choice) bool { return other.tests[0].part() == c.tests[0].part() })
			if !known && c.file == chosen[0].file && !c.named(specialJobs+" "+measuringJobs) && !first.form.Builds {
				chosen = append(chosen, c)
			}
		}
		suites, all = append(suites, chosen), slices.DeleteFunc(all, same)
	}
	return suites
}

// part names the tests that a call asks for: its script, and the arguments that are paths.
func (c call) part() string {
	paths := slices.DeleteFunc(c.Task()[1:], func(word string) bool { return strings.HasPrefix(word, "-") || !strings.Contains(word, "/") })
	return c.script() + " " + strings.Join(paths, " ")
}

func sameSuite(a, b call) bool { return a.form.Sources == b.form.Sources && a.Dir == b.Dir }

func choicesOf(j job) (all []choice) {
	for i, c := range j.calls {
		unusable := c.reaches(outsiders) || c.fuzzes() || strings.Contains(c.Dir, "$") || !fs.ValidPath(c.Dir)
		inSample := project.IsAside(c.Dir) && project.RoleOf(c.Dir+"/") != project.Test
		if !c.tests() || unusable || inSample {
			continue
		}
		if known := slices.IndexFunc(all, func(other choice) bool { return sameSuite(other.tests[0], c) }); known >= 0 {
			all[known].tests = append(all[known].tests, c)
		} else {
			all = append(all, choice{job: j, before: j.calls[:i], tests: []call{c}})
		}
	}
	return all
}

// fuzzes reports whether a call only tries random inputs, so that it may fail on any change.
func (c call) fuzzes() bool {
	plain := func(inner shell.Call) bool { return len(inner.Values("-fuzz")) == 0 }
	return len(c.runners) > 0 && !slices.ContainsFunc(c.runners, plain)
}
