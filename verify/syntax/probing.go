package syntax

import (
	"embed"
	"strings"
)

// Probing says how to write a probe: a call that appends a site's number, a test's file and that test's name to a log.
// Its templates may hold $SITE, $FILE (a number that keeps names apart) and $LOG. In Head and Tail, $SITE is one more than
// the last site, $LOOKUPS and $SAMPLE say how often to look for the test, and $SWITCH is the variable that Active reads.
type Probing struct {
	// Call is the probe, as an expression.
	Call string
	// Head goes ahead of the file's code, and Tail at its end.
	Head, Tail string
	// Opener is the mark that a file's code follows.
	Opener string
	// Outward leads from an inner module to the one around it, once for each level of $PATH.
	Outward string

	// These put $PROBE before $CODE: the one statement of a branch, a function's bare result, and the arm of a match.
	// Where one is empty, the statement around it stands in. Braces is empty only where blocks have none.
	Braces, Expression, Arm string
	// ValuesOnly is true where Expression cannot hold a call that returns nothing.
	ValuesOnly bool
	// Indented is true where a compound statement has to start its line.
	Indented bool
	// TopLevel and ClassBodies are true where statements run outside functions, and directly in a class.
	TopLevel, ClassBodies bool
	// CompileTime is the modifier of functions that may call no probe.
	CompileTime string

	// Active is a condition that holds when variant $SITE is switched on. It is empty where a run has nothing to build.
	Active string
}

//go:embed probes
var probeFiles embed.FS

// probeCode returns the code that a language's probes call, from a line of its own on.
func probeCode(name string) string {
	text, _ := probeFiles.ReadFile("probes/" + name + ".txt") // a test tries each language
	return "\n" + string(text)
}

// oneLine joins the lines of code that marks its statements' ends itself.
func oneLine(code string) string { return strings.Join(strings.Fields(code), " ") }

const probeInBraces = "{ $PROBE; $CODE }"
