package verify

import (
	"cmp"
	"fmt"
	"slices"
)

// A Level says how much a finding matters. Levels are ordered.
type Level int

// The levels, lowest first.
const (
	// Info is listed and changes no verdict.
	Info Level = iota
	// Review asks for a second look, by a person or a coordinating agent.
	Review
	// Human stops integration until a person approves.
	Human
	// Blocked refuses the change.
	Blocked
)

var levelNames = []string{"info", "review", "human", "blocked"}

// String gives the level's name.
func (l Level) String() string { return nameOf(levelNames, l) }

// MarshalText gives the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name.
func (l *Level) UnmarshalText(text []byte) error { return parseName(levelNames, text, l) }

// A Verdict is the highest level among a report's findings.
type Verdict string

// The verdicts.
const (
	VerdictAccept  Verdict = "accept"
	VerdictReview  Verdict = "review"
	VerdictHuman   Verdict = "human"
	VerdictBlocked Verdict = "blocked"
)

// Verdict is the verdict on a change whose highest finding has this level.
func (l Level) Verdict() Verdict {
	if l == Info {
		return VerdictAccept
	}
	return Verdict(l.String())
}

// Level is the highest level that the verdict stands for. A verdict that is
// missing or unknown counts as blocked.
func (v Verdict) Level() Level {
	for level := range Blocked {
		if level.Verdict() == v {
			return level
		}
	}
	return Blocked
}

// A Finding is one thing that a check or a run saw in a change.
type Finding struct {
	Kind  Kind  `json:"kind"`
	Level Level `json:"level"`
	// Path is relative to the repository. For a deleted or moved-away file it
	// is the old path. It is empty for a finding about the whole change.
	Path string `json:"path,omitempty"`
	// Line counts from 1, in the new version of the file if there is one.
	Line int `json:"line,omitempty"`
	// EndLine is the last line concerned. Zero means Line.
	EndLine int `json:"endLine,omitempty"`
	// OldLine and OldEndLine are where the old version had what was lost, such as a guard.
	OldLine    int `json:"oldLine,omitempty"`
	OldEndLine int `json:"oldEndLine,omitempty"`
	// Side is the version that Line counts in. [Report.Locate] fills it in, and the next three, for a changed file.
	Side Side `json:"side,omitempty"`
	// Excerpt and OldExcerpt quote the first of those lines, without credentials.
	Excerpt    string `json:"excerpt,omitempty"`
	OldExcerpt string `json:"oldExcerpt,omitempty"`
	// Anchor is the nearest line that the change adds or removes.
	Anchor Anchor `json:"anchor,omitzero"`
	// Symbol is the qualified name of the function or test concerned, if any.
	Symbol string `json:"symbol,omitempty"`
	// Message says what changed. [Kind.Info] says why that matters.
	Message string `json:"message"`
	// Why and Remedy explain a finding that its kind does not, such as one of a rule. Reports read them through [Finding.Info].
	Why    string `json:"why,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// Identity tells this finding from others of its kind, path and symbol.
	// It holds no line number, so that the fingerprint survives moved lines.
	// Left empty, Message is used.
	Identity string `json:"-" mask:"-"`
	// Fingerprint names the finding in a waiver. The report fills it in.
	Fingerprint string `json:"fingerprint" mask:"-"`
	// Waived is the reason of the waiver that lowered the finding to Info.
	Waived string `json:"waived,omitempty"`
	// Policy is true for a finding of the organisation's policy, which no waiver covers.
	Policy bool `json:"policy,omitempty"`
	// Unscanned is true for an unchecked finding about content that was not read at all, for secrets either.
	// A waiver covers it only by its fingerprint or its path.
	Unscanned bool `json:"unscanned,omitempty"`
}

// Info explains the finding: in its own words if it has any, else as its kind does. It reports false if there are none.
func (f Finding) Info() (KindInfo, bool) {
	info, _ := f.Kind.Info()
	info.Why, info.Remedy = cmp.Or(f.Why, info.Why), cmp.Or(f.Remedy, info.Remedy)
	return info, info.Why+info.Remedy != ""
}

func nameOf[T ~int](names []string, value T) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("invalid(%d)", int(value))
	}
	return names[value]
}

func parseName[T ~int](names []string, text []byte, value *T) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %v", text, names)
	}
	*value = T(i)
	return nil
}
