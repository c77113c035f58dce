package report

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"text": plain.Text, "title": failureTitle, "place": place, "describe": describe, "waiver": waiver}
	return template.Must(template.New("page").Funcs(functions).Parse(pageSource))
})

// What a browser takes without slowing down.
const (
	pageRows       = 40_000
	pageImageBytes = 12 << 20
)

// A page is all that the template shows.
type page struct {
	*verify.Report
	Headline, Advice, Tally string
	// Steps say what to do about each group of findings above info.
	Steps []step
	// Loose are the findings about no changed file.
	Loose []note
	// Urgent are the files that need a reader, and Rest the others.
	Urgent, Rest []fileView
	Facts        [][2]string
	Outputs      []verify.CommandResult
	Images       []image
}

type step struct {
	note
	Count int
}

// A note is a finding with its explanation.
type note struct {
	verify.Finding
	Why, Remedy, Link string
	// Quotes is true where its code is not in the rows above it.
	Quotes bool
}

type image struct {
	Name string
	Data template.URL
}

var advice = map[verify.Verdict]string{
	verify.VerdictAccept:  "Nothing was found that needs a reader.",
	verify.VerdictReview:  "Read the places below before you merge.",
	verify.VerdictHuman:   "The repository asks for a person's approval of this tree.",
	verify.VerdictBlocked: "Do not merge this. Mend what is listed below.",
}

// HTML writes one page that loads nothing and runs no script. It shows the diff where the report has one: see [verify.Report.AddDiff].
// It embeds the screenshots among the run's artifacts.
func HTML(w io.Writer, r *verify.Report) error {
	p := page{Report: r, Headline: headline(r), Advice: advice[r.Verdict], Tally: tally(r.Evidence)}
	for _, group := range groups(r.Findings) {
		if group[0].Level > verify.Info {
			p.Steps = append(p.Steps, step{newNote(r, group[0]), len(group)})
		}
	}
	p.addFiles()
	if v := r.Verification; v != nil {
		for _, fact := range facts(r.Evidence) {
			p.Facts = append(p.Facts, [2]string{fact.name, fact.value})
		}
		p.Outputs = slices.DeleteFunc(slices.Clone(v.Commands), func(c verify.CommandResult) bool { return c.Status != verify.Fail || c.Output == "" })
		p.Images = screenshots(v)
	}
	return pageTemplate().Execute(w, p)
}

func newNote(r *verify.Report, f verify.Finding) note {
	info, _ := f.Info()
	return note{Finding: f, Why: info.Why, Remedy: info.Remedy, Link: link(r, f), Quotes: true}
}

func (p *page) addFiles() {
	notes, parts := map[string][]note{}, map[string][]verify.Part{}
	listed := map[string]string{}
	for _, file := range p.Changes {
		listed[cmp.Or(file.OldPath, file.Path)], listed[file.Path] = file.Path, file.Path
	}
	for _, f := range p.Findings {
		if path, ok := listed[f.Path]; ok {
			notes[path] = append(notes[path], newNote(p.Report, f))
		} else {
			p.Loose = append(p.Loose, newNote(p.Report, f))
		}
	}
	if p.Regression != nil {
		for _, part := range p.Regression.Parts {
			parts[part.Path] = append(parts[part.Path], part)
		}
	}
	var files []fileView
	for _, file := range p.Changes {
		files = append(files, fileView{ChangedFile: file, Notes: notes[file.Path], parts: parts[file.Path]})
	}
	slices.SortStableFunc(files, func(a, b fileView) int { return b.urgency() - a.urgency() })
	room := pageRows
	for _, file := range files {
		urgent := file.urgency() > 0
		room -= len(file.Diff)
		if room < 0 {
			file.Diff = nil
		}
		file.layOut()
		if urgent {
			p.Urgent = append(p.Urgent, file)
		} else {
			p.Rest = append(p.Rest, file)
		}
	}
}

// screenshots reads the artifacts that are raster images. An SVG could hold a script.
func screenshots(v *verify.Verification) (images []image) {
	root, err := os.OpenRoot(v.ArtifactDir)
	if err != nil {
		return nil
	}
	defer root.Close()
	room := pageImageBytes
	for _, name := range v.Artifacts {
		data, _ := root.ReadFile(name) // one that is gone is no image
		kind := http.DetectContentType(data)
		if strings.HasPrefix(kind, "image/") && len(data) <= room {
			room -= len(data)
			images = append(images, image{name, template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data))})
		}
	}
	return images
}
