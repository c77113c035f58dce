package verify

import "time"

// Evidence is what the sandboxed runs showed.
type Evidence struct {
	Verification *Verification `json:"verification,omitempty"`
	Regression   *Regression   `json:"regression,omitempty"`
	Mutation     *Mutation     `json:"mutation,omitempty"`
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
	// Output is the end of what a failed command printed, without credentials.
	Output string `json:"output,omitempty"`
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
}

// Mutation counts the planted mistakes that the tests caught and missed.
type Mutation struct {
	Killed   int `json:"killed"`
	Survived int `json:"survived"`
	// Invalid counts those that did not build, and TimedOut those that hung. Neither is a kill.
	Invalid  int `json:"invalid,omitempty"`
	TimedOut int `json:"timedOut,omitempty"`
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
