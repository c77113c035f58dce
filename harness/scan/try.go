package scan

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

// A Runner runs the only profile of a contract on the base, in a sandbox.
type Runner func(context.Context, *config.Contract) (Outcome, error)

// An Outcome is how one run of a profile ended.
type Outcome struct {
	Passed bool
	// Reason says why it did not pass.
	Reason string
	// Failed is the command that failed, with the end of its Output. It is "" if none could be started.
	Failed, Output string
	TimedOut       bool
	// Took is the time of the profile's own commands.
	Took time.Duration
	// Passes counts the tests that passed, where the runner does.
	Passes   int
	Failures []Failure
	// Notes are facts about the run, such as a failed install, and Log is the file with its whole output.
	Notes []string
	Log   string
}

// A Failure is a test that failed.
type Failure struct {
	Test, Error string
	// Excusable is set if verify would let a change pass beside it, once it is a known failure.
	Excusable bool
}

// A Trial is what came of running one suite on the base.
type Trial struct {
	Command string `json:"command"`
	// Works is set if the proposal's command passes, but for the known failures, or was still running at the time limit.
	Works bool `json:"works"`
	// Result says how it ended, in a sentence.
	Result string `json:"result"`
	// Output, Notes and Log are those of the best [Outcome], for a command that does not work. Outputs are cut to their first failure.
	Output string   `json:"output,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	Log    string   `json:"log,omitempty"`
}

// TrialLimit is how long [Survey.Try] lets one command run, unless it is given another limit.
const TrialLimit = 4 * time.Minute

const (
	// maxKnownShare is the share of a suite that may be listed as known failures. More means that something is missing.
	maxKnownShare = 0.02
	maxAttempts   = 8
)

// Try runs each suite, and mends the proposal by what it sees. It tries the other commands that may run a suite, starts or drops
// services and set-up, lists known failures, and selects tests where a suite is slow. Its error is the runner's.
// A limit of 0 means [TrialLimit].
func (s *Survey) Try(ctx context.Context, run Runner, limit time.Duration) error {
	defer s.writeProfiles()
	for _, u := range s.suites {
		t := &trial{Survey: s, suite: u, run: run, limit: cmp.Or(limit, TrialLimit)}
		if err := t.search(ctx); err != nil {
			return err
		}
		s.Trials = append(s.Trials, t.conclude())
	}
	differs := func(u *suite) bool { return u.broken != s.suites[0].broken }
	if slices.ContainsFunc(s.suites, differs) {
		s.Notes = append(s.Notes, "The profile named failing did not pass on the base, so quick leaves its tests out. Move them back once they pass.")
	}
	return nil
}

type trial struct {
	*Survey
	*suite
	run   Runner
	limit time.Duration
	// best is the outcome of the chosen way.
	best Outcome
}

// search leaves the best way chosen. It gives up once the failed attempts have taken as long as one may.
func (t *trial) search(ctx context.Context) error {
	var spent time.Duration
	for i, attempt := 0, 0; i < len(t.ways) && attempt < maxAttempts && spent < t.limit; attempt++ {
		outcome, err := t.run(ctx, t.contractFor(t.ways[i]))
		if err != nil {
			return err
		}
		spent += outcome.Took
		mended := !works(outcome) && t.mend(outcome)
		if attempt == 0 || works(outcome) || outcome.Passes > t.best.Passes || t.best.Took == 0 {
			t.best, t.chosen = outcome, t.ways[i]
		}
		switch {
		// No other way has a network either, and what stops one way from starting stops them all.
		case works(outcome), !mended && (onlyOffline(outcome) || outcome.Failed == "" && outcome.Took == 0):
			return nil
		case !mended:
			i++
		}
	}
	return nil
}

func (t *trial) contractFor(w way) *config.Contract {
	profile := t.profileOf([]*suite{{chosen: w}}, false)
	profile.CommandTimeoutSeconds = max(int(t.limit.Seconds()), 1)
	if t.needsServices {
		profile.Environment = config.LevelIntegration
	}
	return &config.Contract{Environment: t.Contract.Environment, Verification: map[string]config.Profile{quick: profile}}
}

func works(o Outcome) bool { return o.Passed || o.TimedOut && o.Took > 0 || excusable(o) }

// surroundingsError matches the failures that say something is missing around a test, and nothing of the test itself.
var surroundingsError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)ImportError|ModuleNotFound|No module named|Cannot find (module|package)|Failed to (resolve|load)|ClassNotFound|` +
		`NoClassDefFound|LoadError|fixture '.*' not found|(at|in|on) set ?up|setUp|before(All|Each| all| each)|command not found|` +
		`executable file not found`)
})

// refusal matches a failed connection to a database, whose clients often word it in their own way.
var refusal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)ECONNREFUSED|Connection ?(refused|Error)|(could not|can't|cannot|unable to) connect|ConnectException`)
})

func wantsConnection(text string) bool {
	return refusal().MatchString(text) || runner.WantedNetwork(text)
}

// nearlyPasses reports whether all that failed are a few tests, beside which the proof can still run.
func nearlyPasses(o Outcome) bool {
	few := float64(len(o.Failures)) <= maxKnownShare*float64(o.Passes+len(o.Failures))
	return len(o.Failures) > 0 && few && !slices.ContainsFunc(o.Failures, func(f Failure) bool { return !f.Excusable })
}

// excusable reports whether all that failed are a few tests, each for a reason of its own.
func excusable(o Outcome) bool {
	return nearlyPasses(o) && !slices.ContainsFunc(o.Failures, Failure.ofSurroundings)
}

// onlyOffline reports whether all that failed are a few tests that wanted another machine.
func onlyOffline(o Outcome) bool {
	return nearlyPasses(o) && !slices.ContainsFunc(o.Failures, func(f Failure) bool { return !runner.WantedNetwork(f.Error) })
}

func (f Failure) ofSurroundings() bool {
	return f.Error == "" || strings.ContainsAny(f.Test, "\r\n") || surroundingsError().MatchString(f.Error) || wantsConnection(f.Error)
}

// mend changes the surroundings by what an outcome shows, and reports whether the same way is worth another try.
func (t *trial) mend(o Outcome) bool {
	environment := &t.Contract.Environment
	wantsService := wantsConnection(o.Output) || slices.ContainsFunc(o.Failures, func(f Failure) bool { return wantsConnection(f.Error) })
	switch placeholder := t.placeholder(o.Output); {
	case placeholder != "" && !slices.Contains(environment.Setup, placeholder):
		environment.Setup = append(slices.Clip(environment.Setup), placeholder)
		return true
	case wantsService && !t.needsServices && len(environment.Services) > 0 && !t.triedServices:
		t.needsServices, t.triedServices = true, true
		return true
	case slices.Contains(environment.Setup, o.Failed):
		environment.Setup = slices.DeleteFunc(slices.Clone(environment.Setup), func(command string) bool { return command == o.Failed })
		t.Notes = append(t.Notes, "CI runs `"+o.Failed+"` before its tests. It failed here, so it is left out.")
		return true
	case o.Failed == "" && o.Took == 0 && t.needsServices:
		return t.dropServices(o.Reason)
	}
	return false
}

var missingEmbed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([\w./-]+\.go):\d+:\d+: pattern (?:all:)?([\w./*-]+): (?:no matching files|cannot embed directory)`)
})

// placeholder gives a command that stands an empty file in for a built front end, without which Go does not compile the package that embeds it.
func (t *trial) placeholder(output string) string {
	match := missingEmbed().FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	file := path.Join(t.dir, path.Dir(match[1]), strings.ReplaceAll(match[2], "*", "index"))
	if path.Ext(file) == "" {
		file = path.Join(strings.TrimSuffix(file, "/index"), "index.html")
	}
	if !fs.ValidPath(file) {
		return ""
	}
	return "mkdir -p " + shell.Folder(path.Dir(file)) + " && touch " + shell.Folder(file)
}

// plainerImages are the official images that may stand in for others, and start without a container engine.
var plainerImages = map[int]string{5432: "postgres", 3306: "mysql", 6379: "redis"}

// dropServices keeps only the services that start without a container engine, or that one which does can stand in for.
func (t *trial) dropServices(reason string) (changed bool) {
	services := t.Contract.Environment.Services
	for _, name := range sorted(services) {
		service := services[name]
		image := project.Container{Image: service.Image}.ImageName()
		switch plainer := plainerImages[service.Port]; {
		case plainer == "":
			delete(services, name)
			t.Notes, changed = append(t.Notes, "The service "+name+" is left out, since nothing ran with it: "+firstLine(reason)), true
		case image != "" && image != plainer:
			t.Notes, changed = append(t.Notes, plainer+" stands in for "+service.Image+", since nothing ran with that: "+firstLine(reason)), true
			env := map[string]string{}
			for key, value := range service.Env {
				env[strings.Replace(strings.Replace(key, "_EMPTY_ROOT_", "_EMPTY_", 1), "MARIADB_", "MYSQL_", 1)] = value
			}
			services[name] = config.Service{Source: config.SourceImage, Image: plainer, Env: env, Port: service.Port}
		}
	}
	return changed
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (t *trial) conclude() Trial {
	o := t.best
	result := Trial{Command: t.chosen.String(), Works: works(o)}
	// Without a suite that nearly passes, quick would leave all its code untested for the sake of a few tests.
	t.broken = !result.Works && !nearlyPasses(o)
	t.took, t.slow = o.Took, !t.broken && (o.Took > slowSuite || o.TimedOut)
	switch took := o.Took.Round(time.Second); {
	case o.Passed && o.Passes > 0:
		result.Result = fmt.Sprintf("%d tests pass in %s.", o.Passes, took)
	case o.Passed:
		result.Result = fmt.Sprintf("It passes in %s.", took)
	case o.TimedOut && result.Works:
		t.took = unknownLimit / headroom
		result.Result = fmt.Sprintf("It was still running after %s, so nothing shows that it passes.", took)
	case result.Works:
		result.Result = fmt.Sprintf("%d tests pass in %s. The %d that fail are listed as known_failures.", o.Passes, took, len(o.Failures))
		for _, f := range o.Failures {
			known := config.KnownFailure{Test: f.Test, Reason: "failed on the base when this contract was proposed"}
			if !slices.Contains(t.Contract.KnownFailures, known) {
				t.Contract.KnownFailures = append(t.Contract.KnownFailures, known)
			}
		}
	default:
		result.Result, result.Output, result.Log = whyBroken(o), excerpt(o.Output), o.Log
		for _, note := range o.Notes {
			heading, output, _ := strings.Cut(note, "\n")
			result.Notes = append(result.Notes, strings.TrimSpace(heading+"\n"+excerpt(output)))
		}
	}
	if !o.Passed && !excusable(o) {
		t.Notes = append(t.Notes, "`"+result.Command+"` on the base: "+result.Result)
	}
	return result
}

func whyBroken(o Outcome) string {
	if len(o.Failures) == 0 {
		return "It does not pass: " + firstLine(o.Reason) + "."
	}
	if onlyOffline(o) {
		names := make([]string, len(o.Failures))
		for i, f := range o.Failures {
			names[i] = firstLine(f.Test)
		}
		return fmt.Sprintf("%d tests pass. The rest need the network, so list them under known_failures if they may fail offline: %s",
			o.Passes, strings.Join(names, ", "))
	}
	why, example := "too many to list as known failures", o.Failures[0]
	if i := slices.IndexFunc(o.Failures, Failure.ofSurroundings); i >= 0 {
		why, example = "some for want of set-up, a package or a connection", o.Failures[i]
	} else if !example.Excusable {
		why = "and the command may have left others out"
	}
	return fmt.Sprintf("%d tests pass and %d fail, %s. %s: %s", o.Passes, len(o.Failures), why, example.Test, example.cause())
}

// cause is the line of the error that tells what is missing, or else the first.
func (f Failure) cause() string {
	lines := strings.Split(f.Error, "\n")
	tells := func(line string) bool { return line != "" && Failure{Error: line}.ofSurroundings() }
	return strings.TrimSpace(lines[max(slices.IndexFunc(lines, tells), 0)])
}

func excerpt(output string) string {
	const lines = 12
	return strings.Join(runner.Excerpt(plain.Lines(output), lines), "\n")
}
