package verify

import (
	"context"
	"io/fs"
	"slices"
	"sync"

	"github.com/nomarmy/nomarmy/internal/secrets"
)

// A Masker takes a change's credentials out of any text that quotes its files or its runs.
// It masks by value: all that the secret scan finds on either side of the change or in the texts
// that it is given, in the usual encodings, and any twelve characters in a row of it.
// It is safe for concurrent use.
type Masker struct {
	change *Change
	once   sync.Once
	known  secrets.Masker
	// searched holds the words that the tree has been searched for.
	searched sync.Map
}

// NewMasker returns the masker of a change, which it reads when it is first used.
func NewMasker(change *Change) *Masker { return &Masker{change: change} }

// Mask returns text without credentials, and with as many lines.
func (m *Masker) Mask(text string) string { return m.learned().Mask(text) }

// MaskOutput is Mask for what a command printed, which may be a credential of an unchanged file, without its name.
func (m *Masker) MaskOutput(ctx context.Context, output string) string {
	m.learnFrom(ctx, output)
	return m.Mask(output)
}

// MaskAll masks every string of the structs and slices that the pointers lead to, such as a [Report].
func (m *Masker) MaskAll(pointers ...any) { m.learned().MaskAll(pointers...) }

func (m *Masker) learned() *secrets.Masker {
	m.once.Do(func() {
		m.learnFiles(m.change.Files)
		m.learnFiles(m.change.Staged)
		for _, commit := range m.change.Commits {
			m.known.Learn("", commit.Message)
			m.learnFiles(commit.Superseded)
		}
		m.known.Learn("", m.change.WorkerReport)
	})
	return &m.known
}

func (m *Masker) learnFiles(files []*File) {
	for _, f := range files {
		m.known.Learn(f.Path, string(f.New.text()))
		// Where nothing is removed, the new side has all of the old one.
		for range f.RemovedLines() {
			m.known.Learn(f.Old.Path, string(f.Old.Text))
			break
		}
	}
}

// learnFrom reads a run's output, and the unchanged files that hold its random words: a test can
// print a credential of the base without the name that gives it away.
func (m *Masker) learnFrom(ctx context.Context, output string) {
	const maxWords, maxFiles = 64, 200
	m.learned().Learn("", output)
	words := slices.DeleteFunc(secrets.Tokens(output, maxWords), func(word string) bool {
		_, done := m.searched.Load(word)
		return done
	})
	if len(words) == 0 || m.change.New == nil {
		return
	}
	paths, _ := m.change.New.Search(ctx, nil, words...) // the output is still masked by all that is known
	for _, path := range paths[:min(len(paths), maxFiles)] {
		if data, err := fs.ReadFile(m.change.New, path); err == nil {
			m.known.Learn(path, string(data))
		}
	}
	for _, word := range words {
		m.searched.Store(word, true)
	}
}

// maskFindings keeps each finding's identity, so that its fingerprint does not depend on other files.
func (m *Masker) maskFindings(findings []Finding) {
	if len(findings) == 0 {
		return
	}
	for i := range findings {
		if findings[i].Identity == "" {
			findings[i].Identity = secrets.Redact(findings[i].Message)
		}
	}
	m.MaskAll(&findings)
}
