package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

// A format is a way to print a report.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
	formatHTML format = "html"
)

// writers holds each format's writer, by its name.
var writers = map[format]func(io.Writer, *verify.Report) error{
	formatText: func(w io.Writer, r *verify.Report) error { return report.Text(w, r, report.TextOptions{}) },
	formatJSON: report.JSON, formatHTML: report.HTML, "sarif": report.SARIF, "markdown": report.Markdown,
	"gitlab": report.GitLab, "junit": report.JUnit, "rdjson": report.RDJSON,
}

// A destination is a file to write a report to, given as FORMAT=FILE.
type destination struct {
	format format
	file   string
}

// UnmarshalText refuses, before anything has run, a file that could not be written.
func (d *destination) UnmarshalText(text []byte) error {
	name, file, _ := strings.Cut(string(text), "=")
	*d = destination{format(name), file}
	if writers[d.format] == nil || file == "" {
		return fmt.Errorf("expected FORMAT=FILE, with a format among %v", slices.Sorted(maps.Keys(writers)))
	}
	_, err := os.Stat(filepath.Dir(file))
	return err
}

// output holds the flags of the verbs that give a verdict.
type output struct {
	Format format        `default:"text" enum:"text,json,markdown,html,sarif,gitlab,junit,rdjson" help:"How to print the report: ${enum}."`
	Files  []destination `name:"output" sep:"none" placeholder:"FORMAT=FILE" help:"Also write the report to a file. Repeat it for more formats."`
	FailOn verify.Level  `default:"review" placeholder:"LEVEL" help:"The lowest verdict that gives a nonzero exit status: review, human or blocked."`
}

// options asks for the diff where a page will show it.
func (o output) options(c *common) nomarmy.Options {
	options := c.options()
	options.Diff = o.Format == formatHTML || slices.ContainsFunc(o.Files, func(d destination) bool { return d.format == formatHTML })
	return options
}

func (o output) save(r *verify.Report) error {
	for _, d := range o.Files {
		var content bytes.Buffer
		if err := writers[d.format](&content, r); err != nil {
			return err
		}
		if err := os.WriteFile(d.file, content.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (o output) wantsJSON(c *common) bool { return c.JSON || o.Format == formatJSON }

func (o output) isText(c *common) bool { return !c.JSON && o.Format == formatText }

// finish prints the report and turns its verdict into the exit status.
func (o output) finish(c *common, r *verify.Report) error {
	if err := o.print(c, r); err != nil {
		return err
	}
	return o.status(r)
}

func (o output) print(c *common, r *verify.Report) error {
	switch {
	case o.wantsJSON(c):
		return report.JSON(os.Stdout, r)
	case o.Format != formatText:
		return writers[o.Format](os.Stdout, r)
	}
	color := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(os.Stdout.Fd()))
	return report.Text(os.Stdout, r, report.TextOptions{Color: color})
}

// status gives the verdict to the caller: in the files that it asked for, as the exit status, and to GitHub Actions as annotations.
func (o output) status(r *verify.Report) error {
	if err := o.save(r); err != nil {
		return err
	}
	// The runner reads both streams, and standard output may be going to a file.
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		if err := report.Annotations(os.Stderr, r); err != nil {
			return err
		}
	}
	if r.Permits(o.FailOn) {
		return nil
	}
	switch r.Verdict {
	case verify.VerdictReview:
		return exitReview
	case verify.VerdictHuman:
		return exitHuman
	}
	return exitBlocked
}
