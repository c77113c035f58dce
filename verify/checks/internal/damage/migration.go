package damage

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const (
	migrationFolders = "migrations migration migrate post_migrate alembic drizzle flyway liquibase evolutions changelog changelogs changesets upgrades"
	migrationFormats = ".sql .cql .xml .yml .yaml .exs"
	// undoWords name the part of a migration that takes it back.
	undoWords = "down downgrade rollback revert reverse backward backwards undo"
)

var (
	flywayName = settings.Pattern(`^V\d[\d._]*__`)
	// versioned matches the names by which tools order migrations.
	versioned = settings.Pattern(`^(?:(?:[vVmM]|Version)_?)?\d|^[0-9a-f]{12}_`)
	// undoSection starts the undoing part of a file in goose, dbmate, sql-migrate, MyBatis, Play and Ecto.
	undoSection  = settings.Pattern(`(?im)^\s*(?:--\s*(?:\+goose down|migrate:down|\+migrate down|//@undo|down migration)|#\s*---\s*!downs|def down\b)`)
	notStatement = settings.Pattern(`(?s)--[^\n]*|/\*.*?\*/|<!--.*?-->|<rollback>.*?</rollback>|(?m:^[ \t]*#[^\n]*)`)
)

// isMigration reports whether a deploy would run the file to change a database.
func isMigration(file string) bool {
	name := path.Base(file)
	if !project.Under(file, migrationFolders) && !isNumberedSQL(file) {
		return false
	}
	undoes := path.Ext(name) == ".sql" && (strings.HasPrefix(name, "U") && strings.Contains(name, "__") || project.Under(file, undoWords) ||
		slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return naming.Among(part, undoWords) }) ||
		strings.HasSuffix(name, "_down.sql"))
	readable := syntax.LanguageOf(file) != "" || naming.Among(path.Ext(name), migrationFormats)
	return readable && !undoes && verify.Classify(file) == verify.Production && !project.IsVendored(file) && !project.IsAside(path.Dir(file))
}

func isNumberedSQL(file string) bool {
	name := path.Base(file)
	return path.Ext(name) == ".sql" && (flywayName().MatchString(name) || project.Under(file, "db sql database schema") && versioned().MatchString(name))
}

// stepName is the name under which a database records a migration, or "" for a file that only supports migrations.
func stepName(file string) string {
	for _, name := range []string{path.Base(file), path.Base(path.Dir(file))} {
		if versioned().MatchString(name) && !strings.Contains(file, ".Designer.") {
			return name
		}
	}
	if name := path.Base(file); path.Base(path.Dir(file)) == "versions" && !strings.HasPrefix(name, "_") { // Alembic
		return name
	}
	return ""
}

// forward returns a migration's text with its comments and its undoing part blanked out, so that lines stay in place.
func forward(ctx context.Context, v *verify.Version) []byte {
	text := slices.Clone(v.Text)
	blank := func(start, end int) {
		for i := start; i < end; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	facts := v.Facts(ctx)
	if facts == nil {
		if at := undoSection().FindIndex(text); at != nil {
			blank(at[0], len(text))
		}
		for _, at := range notStatement().FindAllIndex(text, -1) {
			blank(at[0], at[1])
		}
		return text
	}
	for _, c := range facts.Comments {
		blank(c.Start, c.End)
	}
	for n := range facts.Root.Walk() {
		if isUndo(n) || n.Is(syntax.Import) || n.Is(syntax.String) && n.Parent.Is(syntax.Block) {
			blank(n.Start, n.End)
		}
	}
	return text
}

// isUndo reports whether n is a function, a block or an argument that takes a migration back.
func isUndo(n *syntax.Node) bool {
	name := ""
	switch {
	case n.Is(syntax.Function, syntax.Pair), n.Is(syntax.Call) && n.Child(syntax.Body) != nil:
		name = n.Name()
	case n.Is(syntax.Assign):
		name = n.Child(syntax.Left).Name()
	}
	return slices.ContainsFunc(naming.Words(name), func(word string) bool { return naming.Among(word, undoWords) })
}

// effect sums up what a migration does: in SQL its words, and in code the values and methods that it uses.
func effect(ctx context.Context, v *verify.Version) string {
	text, facts := forward(ctx, v), v.Facts(ctx)
	if facts == nil {
		return string(bytes.ToLower(bytes.Join(bytes.Fields(text), nil)))
	}
	var parts []string
	for n := range facts.Root.Walk() {
		live := n.Start < len(text) && text[n.Start] != ' '
		if live && (n.Is(syntax.String, syntax.Number, syntax.Bool) || n.Is(syntax.Call) && n.Parent.Is(syntax.Block, syntax.List)) {
			parts = append(parts, strings.Fields(n.Name()+n.Value)...)
		}
	}
	return strings.Join(parts, " ")
}

// editedMigrations reports the base's migrations that now do something else. A database that ran them never sees the edit.
func editedMigrations(ctx context.Context, change *verify.Change) (findings []verify.Finding) {
	byFolder := map[string]int{}
	for _, f := range change.Files {
		if f.Old == nil || !isMigration(f.Old.Path) || stepName(f.Old.Path) == "" {
			continue
		}
		what := migrationEdit(ctx, change, f)
		folder, _, _ := strings.Cut(f.Old.Path, stepName(f.Old.Path))
		if what == "" {
			continue
		}
		if i, reported := byFolder[folder]; reported {
			findings[i].Identity += " " + f.Path
			findings[i].Message = strings.TrimSuffix(findings[i].Message, ", as are others beside it") + ", as are others beside it"
			continue
		}
		byFolder[folder] = len(findings)
		finding := verify.Finding{
			Kind: verify.KindDataLoss, Level: verify.Review, Path: f.Path, Identity: what,
			Message: "a migration that databases may have run already is " + what,
		}
		if f.New != nil && len(f.Hunks) > 0 {
			finding.Line = max(f.Hunks[0].New.Start, 1)
		}
		findings = append(findings, finding)
	}
	return findings
}

func migrationEdit(ctx context.Context, change *verify.Change, f *verify.File) string {
	switch {
	case f.New == nil && !source.Exists(change.New, path.Dir(path.Dir(f.Path))): // the whole component is gone
		return ""
	case f.New == nil:
		return "deleted"
	case stepName(f.New.Path) != stepName(f.Old.Path):
		return "renamed"
	}
	was, is := effect(ctx, f.Old), effect(ctx, f.New)
	// A file of Liquibase's change sets may gain more of them.
	if was == is || strings.Contains(was, "changeset") && strings.HasPrefix(is, strings.TrimSuffix(was, "</databasechangelog>")) {
		return ""
	}
	return "edited"
}
