package runner

import (
	"cmp"
	"slices"
	"strings"
)

// Node is node --test.
const Node ID = "node"

func nodeTest() *Runner {
	return &Runner{
		ID: Node, sources: scriptSources,
		settings: []Section{},
		starts:   func(words []string) bool { return words[0] == "node" && slices.Contains(words, "--test") },
		listing:  unchanged, explaining: unchanged, narrow: wholeSuite, selection: selectsAll,
		read: readNode, silent: silenceSaysNothing, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		report: noReport, reports: inOutput,
		unit: noUnit, titles: distinctTitles, home: inTestFiles, root: wholeName, declares: byTitle, implicit: noneImplicit,
	}
}

var (
	tapResult  = pattern(`^ *(not )?ok \d+ - (.*?)( # (SKIP|TODO).*)?$`)
	specResult = pattern(`^ *([✔✖﹣⚠]) (.*?) \([\d.]+ms\)( # .*)?$`)
	scriptFile = pattern(`^\S+\.[cm]?[jt]sx?$`)
)

// readNode reads both of the formats that node --test has printed by default.
func readNode(lines []string) (run Run) {
	switch {
	case slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "# duration_ms ") }):
		run = readTAP(lines)
	case slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ℹ duration_ms ") }):
		run = readSpec(lines)
	default:
		return run
	}
	run.saw(Node)
	// A file stands in for its tests when it did not load, or ended without reporting any.
	run.Tests = slices.DeleteFunc(run.Tests, func(t Test) bool {
		isFile := scriptFile().MatchString(t.Name) && (t.Name[0] == '/' || contains(t.Name, "test", "spec"))
		run.Broken = run.Broken || isFile && t.Failed()
		return isFile
	})
	run.Passed = len(run.With(Passed))
	return run
}

func readTAP(lines []string) (run Run) {
	var titles []string
	for i, line := range lines {
		depth := min(indentation(line)/4, len(titles))
		if title, ok := strings.CutPrefix(strings.TrimSpace(line), "# Subtest: "); ok {
			titles = append(titles[:depth], title)
		}
		m := tapResult().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		name := strings.Join(append(slices.Clone(titles[:depth]), m[2]), " > ")
		t := Test{Runner: Node, Name: strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(name)}
		details := strings.Join(following(lines, i, func(l string) bool { return strings.TrimSpace(l) == "..." }), "\n")
		switch {
		case m[3] != "":
			t.Status = Skipped
		case contains(details, "type: 'suite'", "failureType: 'subtestsFailed'"):
			continue
		case m[1] == "":
		case strings.Contains(details, "failureType: 'testTimeoutFailure'"):
			t.Status = Stalled
		case contains(details, "code: 'ERR_ASSERTION'", "name: 'AssertionError'") && !wrappedLookup().MatchString(details):
			t.Status = Asserted
		default:
			t.Status = Crashed
		}
		if t.Failed() {
			t.Failure, t.Sites = tapError(details), scriptSite(strings.Split(details, "\n"))
		}
		run.Tests = append(run.Tests, t)
	}
	return run
}

var tapMessage = pattern(`(?ms)^ +error: (?:\|-\n)?(.*?)\n +(?:code|name|stack):`)

func tapError(details string) string {
	if m := tapMessage().FindStringSubmatch(details); m != nil {
		return describe(strings.Split(m[1], "\n"))
	}
	return ""
}

// readSpec takes failures from the list at the end. That names no suites, so each is known by its line in the tree above.
func readSpec(lines []string) (run Run) {
	var failures bool
	var titles []string
	names := map[string]string{}
	for i, line := range lines {
		text, depth := strings.TrimSpace(line), min(indentation(line)/2, len(titles))
		if title, ok := strings.CutPrefix(text, "▶ "); ok {
			titles = append(titles[:depth], title)
		}
		failures = line == "✖ failing tests:" || failures && !strings.HasPrefix(line, "ℹ ")
		m := specResult().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		isParent := depth < len(titles) && titles[depth] == m[2]
		titles = titles[:depth]
		t := Test{Runner: Node, Name: strings.Join(append(slices.Clone(titles), m[2]), " > ")}
		switch {
		case m[3] != "":
			t.Status = Skipped
			run.Tests = append(run.Tests, t)
		case m[1] == "✔" && !isParent:
			run.Tests = append(run.Tests, t)
		case m[1] == "✖" && failures:
			t.Name = cmp.Or(names[text], m[2])
			run.Tests = append(run.Tests, t.scriptFailed(following(lines, i, specResult().MatchString)))
		case m[1] == "✖":
			names[text] = t.Name
		}
	}
	return run
}
