package nomarmy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/internal/engine/lookup"
	"github.com/nomarmy/nomarmy/internal/secrets"
)

// A QueryKind is a kind of question about a repository.
type QueryKind string

// The kinds of query.
const (
	// FindDefinitions finds the functions, methods and classes of a name, such as get or Store.get.
	FindDefinitions QueryKind = "definitions"
	// FindReferences finds the other lines that mention a name.
	FindReferences QueryKind = "references"
	// FindOutline lists what the file at Path defines.
	FindOutline QueryKind = "outline"
	// FindGrep finds the lines that match a POSIX extended regular expression.
	FindGrep QueryKind = "grep"
)

// A Query asks where something is in one commit.
type Query struct {
	Kind QueryKind
	// Text is the name or the pattern.
	Text string
	// Path is a file or a folder to stay in.
	Path string
	// Revision defaults to HEAD, and Limit to 50 hits.
	Revision string
	Limit    int
}

// A Hit is one line that answers a query. Its text is cut short, and holds no credential.
type Hit struct {
	Path string
	Line int
	Text string
}

// String gives path:line: text.
func (h Hit) String() string { return fmt.Sprintf("%s:%d: %s", h.Path, h.Line, h.Text) }

// Find answers a query from the repository itself, with no model. It reports
// whether there are more hits than the limit.
func (r *Repo) Find(ctx context.Context, query Query) (hits []Hit, more bool, err error) {
	if query.Kind == FindOutline && query.Path == "" || query.Kind != FindOutline && query.Text == "" {
		return nil, false, errors.New("an outline needs a path, and any other query a name or pattern")
	}
	commit, err := r.git.Commit(ctx, cmp.Or(query.Revision, "HEAD"))
	if err != nil {
		return nil, false, err
	}
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, false, err
	}
	defer store.Close()
	root, err := store.TreeOf(commit)
	if err != nil {
		return nil, false, err
	}
	var matches lookup.Matches
	switch tree := store.FS(root); query.Kind {
	case FindDefinitions:
		matches = lookup.Definitions(ctx, tree, query.Text, query.Path)
	case FindReferences:
		matches = lookup.References(ctx, tree, query.Text, query.Path)
	case FindOutline:
		matches = lookup.Outline(ctx, tree, query.Path)
	case FindGrep:
		matches = lookup.Grep(ctx, tree, query.Text, query.Path)
	default:
		return nil, false, fmt.Errorf("unknown query %q: choose definitions, references, outline or grep", query.Kind)
	}
	for match, err := range matches {
		if err != nil || len(hits) >= cmp.Or(query.Limit, 50) {
			return hits, err == nil, err
		}
		hits = append(hits, Hit{secrets.Redact(match.Path), match.Line, fmt.Sprintf("%.200s", strings.TrimSpace(match.Text))})
	}
	return hits, false, nil
}
