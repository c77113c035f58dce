package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
)

const (
	transcriptFile, statusFile = "transcript.jsonl", "status.json"
	// An entry past maxEntryBytes keeps its two ends. Past maxTranscriptBytes, only steps are added.
	maxEntryBytes, maxTranscriptBytes = 64 << 10, 32 << 20
)

// A status is the part of an active job's record that changes with each turn.
type status struct {
	Step              string
	Usage, JudgeUsage job.Usage
}

// A Log keeps one job's transcript and status. A write that fails never stops the job. It is safe for concurrent use.
type Log struct {
	transcript, statusPath string
	validators             *model.Meter

	mu     sync.Mutex
	masker secrets.Masker
	// others know the credentials of the base, and of each round's work.
	others []func(string) string
	status status
	// earlier is what the rounds before this one spent.
	earlier  model.Usage
	lastSaid string
	size     int
}

// NewLog returns the log of a job whose folder exists.
func (l Ledger) NewLog(id string, validators *model.Meter) *Log {
	return &Log{transcript: l.Store().Path(id, transcriptFile), statusPath: l.Store().Path(id, statusFile), validators: validators}
}

// Tell records an event.
func (g *Log) Tell(event job.Event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := g.status
	if event.Usage != (job.Usage{}) {
		g.status.Usage = job.Usage(g.earlier.Plus(model.Usage(event.Usage)))
	}
	switch event.Kind {
	case job.EventStep:
		g.status.Step = g.mask(event.Text)
	case job.EventCall:
		event.Text = readable(event.Text)
	case job.EventSaid:
		g.lastSaid = event.Text
	default:
	}
	g.status.JudgeUsage = job.Usage(g.validators.Usage())
	if data, err := json.Marshal(g.status); err == nil && g.status != before {
		_ = atomicfile.Write(g.statusPath, data, 0o600)
	}
	silent := event.Kind != job.EventCall && strings.TrimSpace(event.Text) == ""
	if !silent && (g.size < maxTranscriptBytes || event.Kind == job.EventStep) {
		g.append(event)
	}
}

// readable unquotes a call's arguments, since escapes would also hide a credential from the mask.
func readable(arguments string) string {
	var values map[string]any
	if json.Unmarshal([]byte(arguments), &values) != nil {
		return arguments
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s: %v", name, values[name]))
	}
	return strings.Join(lines, "\n")
}

func (g *Log) append(event job.Event) {
	event.Time, event.Tool, event.Text = time.Now().UTC(), g.mask(event.Tool), g.mask(event.Text)
	if over := len(event.Text) - maxEntryBytes; over > 0 {
		event.Text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", event.Text[:maxEntryBytes/2], over, event.Text[over+maxEntryBytes/2:])
	}
	file, err := os.OpenFile(g.transcript, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	_ = json.NewEncoder(file).Encode(event)
	g.size += len(event.Text)
}

// EndRound notes a worker's report, unless it has just said that, and returns what all rounds have spent.
func (g *Log) EndRound(result job.WorkResult) job.Usage {
	g.mu.Lock()
	if result.Report == g.lastSaid {
		result.Report = ""
	}
	g.mu.Unlock()
	g.Tell(job.Event{Kind: job.EventSaid, Text: result.Report, Usage: result.Usage})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.earlier = model.Usage(g.status.Usage)
	return g.status.Usage
}

// Mask returns text without any credential that the job has come across.
func (g *Log) Mask(text string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mask(text)
}

func (g *Log) mask(text string) string {
	text = g.masker.Mask(text)
	for _, mask := range g.others {
		text = mask(text)
	}
	return text
}

// MaskAgain applies to the whole transcript what has been learned since, and from now on what more knows:
// a value may show before the line that gives it away as a credential.
func (g *Log) MaskAgain(more ...func(string) string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.others = append(g.others, more...)
	events, _ := readTranscript(g.transcript)
	var out bytes.Buffer
	changed := false
	for _, event := range events {
		masked := g.mask(event.Text)
		event.Text, changed = masked, changed || masked != event.Text
		_ = json.NewEncoder(&out).Encode(event)
	}
	if changed && atomicfile.Write(g.transcript, out.Bytes(), 0o600) != nil {
		_ = os.Remove(g.transcript)
	}
}

// Transcript returns a job's events so far. Until the job has finished, any random word may yet turn out to be a credential, and is masked.
func (l Ledger) Transcript(id string) ([]job.Event, error) {
	record, err := l.Job(id)
	if unlessDamaged(err) != nil {
		return nil, err
	}
	finished := err == nil && record.State == job.Finished
	events, err := readTranscript(l.Store().Path(id, transcriptFile))
	for i, event := range events {
		if !finished && event.Kind != job.EventStep {
			events[i].Text = secrets.MaskRandom(event.Text)
		}
	}
	return events, err
}

// readTranscript passes over a line that is still being written, or that a kill cut short.
func readTranscript(file string) ([]job.Event, error) {
	data, err := os.ReadFile(file)
	events := []job.Event{}
	for line := range bytes.Lines(data) {
		var event job.Event
		if json.Unmarshal(line, &event) == nil {
			events = append(events, event)
		}
	}
	return events, UnlessGone(err)
}

func (l Ledger) addStatus(record *job.Record) {
	var now status
	if data, err := os.ReadFile(l.Store().Path(record.ID, statusFile)); err == nil && json.Unmarshal(data, &now) == nil {
		record.Step, record.Usage, record.JudgeUsage = now.Step, now.Usage, now.JudgeUsage
	}
}
