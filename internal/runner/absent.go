package runner

import "strings"

const maxAbsences = 200

// absences gathers the lines that say that a name, a module or a file is not there.
func absences(lines []string) (found []string) {
	for _, line := range lines {
		if len(found) < maxAbsences && len(line) < maxLineBytes && !strings.Contains(line, "'NoneType' object") && contains(line,
			"has no attribute", "No module named", "cannot import name", "is not defined", "is not a function", "is not a constructor",
			"Cannot find module", "Cannot find package", "Failed to resolve import", "Failed to load url", "undeclared crate", "unlinked crate",
			"undefined: ", "directory not found", "no Go files", "no required module provides", "cannot find module providing", "o such file",
			"uninitialized constant", "Call to undefined", "undefined local variable",
		) {
			found = append(found, line)
		}
	}
	return found
}

var absentModule = pattern(`(?:No module named|Cannot find (?:module|package)|Failed to (?:resolve import|load url)|` +
	`(?:provides|providing) package|crate(?: or module)?) ['"\x60]?([@\w][\w@./-]*)`)

// Modules names the modules that could not be imported, other than those asked for by path.
func (r Run) Modules() (names []string) {
	for _, line := range r.Absent {
		if m := absentModule().FindStringSubmatch(line); m != nil {
			names = append(names, strings.TrimRight(m[1], "."))
		}
	}
	return names
}

// FirstAbsence returns the first line that says that something is not there, or "".
func (r Run) FirstAbsence() string { return firstText(r.Absent) }
