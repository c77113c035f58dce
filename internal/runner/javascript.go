package runner

import (
	"slices"
	"strings"
)

// This file holds what the runners of JavaScript share.

const scriptSources = ".js .jsx .mjs .cjs .ts .mts .cts .tsx .vue .svelte"

// scriptFailed fills in a failure from an error and the lines after it.
func (t Test) scriptFailed(body []string) Test {
	t.Status, t.Sites = scriptFailure(body), scriptSite(body)
	ends := func(line string) bool { return hasPrefix(line, "Test Suites: ", "PASS ", "FAIL ", "ℹ ", "test at ") }
	if end := slices.IndexFunc(body, ends); end >= 0 {
		body = body[:end]
	}
	t.Failure = describe(body)
	return t
}

// passArguments adds arguments to a plain call of a runner, or of a package script that ends in one.
func passArguments(c *Command, id ID, arguments []string) {
	switch last, alone := c.last(); {
	case last == "" || len(arguments) == 0:
		return
	case alone && strings.HasPrefix(last+" ", "npx "+string(id)+" "):
		// npx takes about as long to start as a few tests take to run.
		c.Script = `PATH="$PWD/node_modules/.bin:$PATH"; $(command -v ` + string(id) + " >/dev/null || echo npx)" + strings.TrimPrefix(last, "npx")
	case strings.HasPrefix(last, "npm ") && !strings.Contains(last, " -- "):
		c.append("--")
	case strings.HasPrefix(last+" ", "pnpm test "):
		// Before version 9, only "pnpm run" passes options on.
		c.Script = strings.TrimSuffix(strings.TrimSpace(c.Script), last) + "pnpm run" + strings.TrimPrefix(last, "pnpm")
	case program(last)[0] != string(id) && !hasPrefix(last, "npm ", "pnpm ", "yarn "):
		return
	}
	c.append(arguments...)
}

// byFiles narrows jest and vitest, whose options are alike.
func byFiles(id ID) func(*Command, Focus, Run) {
	return func(c *Command, f Focus, earlier Run) {
		if len(earlier.Runners) > 1 && program(c.Script)[0] != string(id) {
			return
		}
		var options []string
		files := f.within(earlier).pick(plainPath(), unit)
		if titles := f.pick(plainTitle(), titlePattern); files != nil && titles != nil && !contains(c.Script, " -t", "testNamePattern") {
			options = append(options, "-t", "'("+strings.Join(titles, "|")+")'")
		}
		if f.FailFast && len(earlier.Files) > 0 && !strings.Contains(c.Script, "--bail") {
			options = append(options, "--bail=1")
		}
		// The options go first, to end a list such as that of jest's --selectProjects.
		passArguments(c, id, append(options, files...))
	}
}

// scriptFailure reads an error and the lines after it.
func scriptFailure(body []string) Status {
	if slices.ContainsFunc(body[:min(len(body), 8)], func(line string) bool {
		return contains(line, "Received message:", "Error message:", "Actual message:") && wrappedLookup().MatchString(line)
	}) {
		return Crashed
	}
	return failure(firstText(body))
}

var stackFrame = pattern(`^\s+(?:at |❯ |\S.* \()(?:.*[ (])?(?:file://)?([^\s()]+\.[cm]?[jt]sx?):(\d+):\d+\)?(?: \{)?$`)

// scriptSite finds the innermost frame outside Node and the libraries.
func scriptSite(body []string) []Site {
	for _, line := range body {
		if m := stackFrame().FindStringSubmatch(line); m != nil && !strings.Contains(m[1], "node_modules/") {
			return []Site{{m[1], number(m[2])}}
		}
	}
	return nil
}
