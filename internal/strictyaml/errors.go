package strictyaml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Error is one problem in a file. Line is 0 for a problem of the whole file.
type Error struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errors is every problem that was found, in the order of the lines.
type Errors []*Error

// Error gives one problem a line.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, problem := range e {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// maxErrors keeps the answer to a file of the wrong kind short and quick.
const maxErrors = 100

type report struct {
	file     string
	problems Errors
	dropped  int
	checking bool // decoding is over, and the type's own rules are running
}

func (r *report) full() bool { return len(r.problems) >= maxErrors }

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortFunc(r.problems, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	if r.dropped > 0 {
		return append(r.problems, &Error{File: r.file, Message: fmt.Sprintf("and %d more problems", r.dropped)})
	}
	return r.problems
}
