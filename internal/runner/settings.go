package runner

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Section says where in some files a tool's settings for tests lie.
type Section struct {
	// Tool is the name that a finding gives.
	Tool        string
	files, keys func() *regexp.Regexp
	// byValue, if set, picks the entries that keys is matched against together with their value.
	byValue func(value string) bool
	// keepsKeys leaves a key whole, and words splits a value into its options.
	keepsKeys, words bool
}

func section(tool, files, keys string) Section {
	return Section{Tool: tool, files: pattern(`(?:^|/)(?:` + files + `)$`), keys: pattern(keys)}
}

// Settings lists the sections of every runner, and of the tools around them.
func Settings() []Section { return allSettings() }

var allSettings = sync.OnceValue(func() (sections []Section) {
	for _, r := range all() {
		sections = append(sections, r.settings...)
	}
	return slices.Concat(sections, otherSettings())
})

// otherSettings belong to the tools that start a runner, or whose results are read only as JUnit XML.
func otherSettings() []Section {
	return []Section{
		section("tox", `tox\.(?:ini|toml)`, `^(?:testenv|env_run_base)\.(?:commands|ignore_outcome|ignore_errors)$`),
		section("AVA", `package\.json`, `^ava\.`),
		section("AVA", `ava\.config\.\w+`, ``),
		section("bun", `bunfig\.toml`, `^test\.`),
		section("Playwright", `playwright[\w.-]*\.config\.[cm]?[jt]s`, ``),
		section("the test runner", `(?:cypress\.config|karma\.conf)\.[cm]?[jt]s|jasmine\.json`, ``),
		section("nextest", `\.config/nextest\.toml`, ``),
	}
}

// In reports whether a file may hold the section.
func (s Section) In(file string) bool { return s.files().MatchString(file) }

// Take returns an entry of the file as the tool reads it, or no values if it lies outside the section.
// line is the key with its value. The section's own prefix is cut from the key, so that settings may move between files.
func (s Section) Take(key, value, line string) (name string, values []string) {
	subject := key
	if s.byValue != nil && s.byValue(value) {
		subject = line
	}
	at := s.keys().FindStringIndex(subject)
	if at == nil {
		return "", nil
	}
	if at[0] == 0 && subject == key && strings.HasSuffix(key[:at[1]], ".") && !s.keepsKeys {
		key = key[at[1]:]
	}
	if s.words {
		return key, strings.Fields(strings.ReplaceAll(value, ",", " "))
	}
	return key, []string{value}
}
