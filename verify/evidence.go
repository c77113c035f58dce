package verify

import (
	"fmt"
	"strings"

	"time"
)

// Evidence is what the sandboxed runs showed.
type Evidence struct {
	Verification *Verification `json:"verification,omitempty"`
	Regression   *Regression   `json:"regression,omitempty"`
	Mutation     *Mutation     `json:"mutation,omitempty"`
	// Criteria are the results of [Plan.Criteria].
	Criteria []CriterionResult `json:"-"`
}

// An Outcome is how a command or a whole profile ended.
type Outcome string

// The outcomes. Only a command can be Skipped.
const (
	Pass    Outcome = "pass"
	Fail    Outcome = "fail"
	Skipped Outcome = "skipped"
	NotRun  Outcome = "not_run"
)

// Verification is the run of one profile on the change.
type Verification struct {
	Status  Outcome `json:"status"`
	Profile string  `json:"profile"`
	// Proposed is true where no contract gave the profile, and the harnesses did.
	Proposed bool `json:"proposed,omitempty"`
	// Reason says why the status is not Pass.
	Reason string `json:"reason,omitempty"`
	// Sandbox names the backend. It is "none" where nothing isolated the run.
	Sandbox string `json:"sandbox,omitempty"`
	// Environment is the key of the prepared dependencies.
	Environment string `json:"environment,omitempty"`
	// Notes are facts about the run that do not decide it, such as a failed install.
	Notes    []string        `json:"notes,omitempty"`
	Commands []CommandResult `json:"commands"`
	// Selection is set where a command asks for the affected tests only.
	Selection *Selection `json:"selection,omitempty"`
	// Reused is when this pass was made, where nothing ran now. Only an agent's Stop hook reuses one.
	Reused *time.Time `json:"reused,omitempty"`
	// Failures lists the first tests that failed, and those whose failure the base has too.
	Failures []Failure `json:"failures,omitempty"`
	// Log is the file with the whole output of the run on the change. The other runs' are beside it.
	Log string `json:"log,omitempty"`
	// Artifacts are the files kept from the run, relative to ArtifactDir.
	ArtifactDir     string   `json:"artifactDir,omitempty"`
	Artifacts       []string `json:"artifacts"`
	ArtifactsCapped bool     `json:"artifactsCapped"`
	Network         Network  `json:"network"`
}

// A CommandResult is how one command of a profile, or of its set-up, ended.
type CommandResult struct {
	Command  string  `json:"command"`
	Setup    bool    `json:"setup,omitempty"`
	Status   Outcome `json:"status"`
	ExitCode int     `json:"exitCode"`
	TimedOut bool    `json:"timedOut,omitempty"`
	// Milliseconds is how long the command ran.
	Milliseconds int64 `json:"milliseconds"`
	// Tests is nil where no test runner's results could be read.
	Tests *TestCounts `json:"tests,omitempty"`
	// Output is the end of what a failed command printed, without credentials.
	Output string `json:"output,omitempty"`
}

// TestCounts says how much of a suite a command ran.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// String gives the counts as "41 passed, 2 skipped".
func (c TestCounts) String() string {
	if c.Failed > 0 {
		return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
	}
	return fmt.Sprintf("%d passed, %d skipped", c.Passed, c.Skipped)
}

// Network says what the runs reached outside the sandbox.
type Network struct {
	// Reached lists each host:port that a run connected to.
	Reached []string `json:"reached"`
	// Allow lists those that the operator allowed, and Credentials the names of the variables that the tests got.
	Allow       []string `json:"allow,omitempty"`
	Credentials []string `json:"credentials,omitempty"`
}

// A Proof grades how well the tests catch a change.
type Proof string

// The grades.
const (
	Proven        Proof = "proven"
	Weak          Proof = "weak"
	Unproven      Proof = "unproven"
	Unstable      Proof = "unstable"
	ProofNotRun   Proof = "not_run"
	NotApplicable Proof = "not_applicable"
)

// Regression is the result of running the profile without the change's production part.
type Regression struct {
	Status Proof  `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Tests names the tests that decided the status.
	Tests []string `json:"tests,omitempty"`
	// Hollowed is true where the status comes from a run in which the change's
	// functions returned zero values, since a plain revert reached no assertion.
	Hollowed bool `json:"hollowed,omitempty"`
	// Failure is the error of the first of Tests, on the tree that decided the status.
	Failure string `json:"failure,omitempty"`
	// Settle says what test would remove a doubt.
	Settle string `json:"settle,omitempty"`
	// Tally counts Parts, which are sorted by path and line.
	Tally *Tally `json:"tally,omitempty"`
	Parts []Part `json:"parts,omitempty"`
}

// A Part is a changed function, or a run of changed top-level code.
type Part struct {
	Path string `json:"path"`
	// Symbol is the function's qualified name. For top-level code it is the first name that is assigned, if any.
	Symbol  string     `json:"symbol"`
	Line    int        `json:"line"`
	EndLine int        `json:"endLine"`
	Status  PartStatus `json:"status"`
	// Reason says why the status is not PartProven, or which parts were undone together.
	Reason string `json:"reason,omitempty"`
	// Tests are those that fail without a proven part. For another, they are those known to run it.
	Tests []string `json:"tests"`
	// Unreached are the changed lines that no test ran. Some, such as logging, do not make a part untested.
	Unreached []int `json:"unreached"`
}

// A PartStatus says how well the tests pin one part of a change.
type PartStatus string

// The statuses of a part.
const (
	// PartProven runs in full, and a test fails by its own assertion when this part alone is undone.
	PartProven PartStatus = "proven"
	// PartCovered runs in full, but no assertion fails without it.
	PartCovered PartStatus = "covered"
	// PartUntested has a changed statement that never runs.
	PartUntested PartStatus = "untested"
	// PartUnknown could not be measured.
	PartUnknown PartStatus = "unknown"
)

// A Tally counts the parts of a change by their status.
type Tally struct {
	Proven   int `json:"proven"`
	Covered  int `json:"covered"`
	Untested int `json:"untested"`
	Unknown  int `json:"unknown"`
}

// String gives the tally as "9 parts: 6 proven, 2 covered, 1 untested".
func (t Tally) String() string {
	var counts []string
	for i, n := range []int{t.Proven, t.Covered, t.Untested, t.Unknown} {
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, []PartStatus{PartProven, PartCovered, PartUntested, PartUnknown}[i]))
		}
	}
	switch total := t.Proven + t.Covered + t.Untested + t.Unknown; total {
	case 0:
		return "no parts"
	case 1:
		return "1 part: " + counts[0]
	default:
		return fmt.Sprintf("%d parts: %s", total, strings.Join(counts, ", "))
	}
}

// Mutation counts the planted mistakes that the tests caught and missed.
type Mutation struct {
	Killed   int `json:"killed"`
	Survived int `json:"survived"`
	// Invalid counts those that did not build, and TimedOut those that hung. Neither is a kill.
	Invalid  int `json:"invalid,omitempty"`
	TimedOut int `json:"timedOut,omitempty"`
	// Unreached counts those that were left out because no test runs their line.
	Unreached int `json:"unreached,omitempty"`
	// Untried counts those that were left out, and Reason says why.
	Untried int      `json:"untried,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Mutants []Mutant `json:"mutants,omitempty"`
}

// A Mutant is one planted mistake.
type Mutant struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Symbol string `json:"symbol,omitempty"`
	// Operator names the kind of mistake, such as "boundary".
	Operator string `json:"operator"`
	// Before and After are the line without the mistake and with it.
	Before string `json:"before"`
	After  string `json:"after"`
	Fate   Fate   `json:"fate"`
}

// A Fate is what became of a mutant.
type Fate string

// The fates, which [Mutation] counts.
const (
	MutantKilled   Fate = "killed"
	MutantSurvived Fate = "survived"
	MutantInvalid  Fate = "invalid"
	MutantTimedOut Fate = "timed_out"
	MutantUntried  Fate = "untried"
)
