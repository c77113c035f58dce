package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// GitHub shows no more of one severity for a step.
const annotationsPerSeverity = 10

// Annotations writes the findings as workflow commands, which GitHub Actions
// shows beside the lines of a pull request.
func Annotations(w io.Writer, r *verify.Report) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	separators := strings.NewReplacer(":", "%3A", ",", "%2C")
	property := func(text string) string { return separators.Replace(data.Replace(plain.Line(text))) }
	var out strings.Builder
	shown := map[string]int{}
	for _, f := range r.Findings {
		severity := [...]string{"notice", "warning", "error", "error"}[f.Level]
		shown[severity]++
		if shown[severity] > annotationsPerSeverity {
			continue
		}
		fmt.Fprintf(&out, "::%s title=%s", severity, property(fmt.Sprintf("nomArmy %s (%s)", f.Kind, f.Level)))
		if f.Path != "" {
			fmt.Fprintf(&out, ",file=%s,line=%d", property(f.Path), max(f.Line, 1))
		}
		message := plain.Text(clip(describe(f), messageWidth))
		if info, ok := f.Info(); ok && f.Level > verify.Info {
			message += "\n" + plain.Line(clip(info.Why+" "+info.Remedy, messageWidth))
		}
		fmt.Fprintf(&out, "::%s\n", data.Replace(message))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// inertInLogs breaks up what a CI runner would obey if the text were logged:
// a line that starts with two colons, and ##[ or ##vso[ anywhere.
func inertInLogs(text string) string {
	var out strings.Builder
	for line := range strings.Lines(plain.RunnerCommands(text, "## ")) {
		if strings.HasPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		out.WriteString(line)
	}
	return out.String()
}
