package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
)

const (
	mask = "[redacted]"
	// maxWord is below the system's limit on one argument or variable.
	maxWord = 100_000
	maxHits = 200
	// The exit statuses by which load's script says what it found.
	isFolder, isMissing = 3, 4
)

// exec runs a command. The model's words reach a script only as variables.
func (t *Toolbox) exec(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	for _, word := range []string{command.Script, command.Env["FILE"], command.Env["PATTERN"]} {
		if len(word) > maxWord || strings.Contains(word, "\x00") {
			return sandbox.Result{}, mistake(fmt.Sprintf("an argument has a NUL, or more than %d bytes", maxWord))
		}
	}
	command.Timeout = cmp.Or(command.Timeout, time.Minute)
	return t.Sandbox.Run(ctx, command)
}

// about keeps a file's name from being read as an option.
func about(file string) map[string]string {
	if !path.IsAbs(file) {
		file = "./" + strings.TrimPrefix(file, "./")
	}
	return map[string]string{"FILE": file}
}

func failure(result sandbox.Result) error {
	if result.TimedOut {
		return mistake("it took too long")
	}
	return mistake(cmp.Or(strings.TrimSpace(string(result.Output)), "it failed"))
}

// load returns a file's text with the status 0, a folder's list with isFolder, or isMissing.
func (t *Toolbox) load(ctx context.Context, file string) (text string, status int, _ error) {
	if file == "" {
		return "", 0, mistake("path is required")
	}
	result, err := t.exec(ctx, sandbox.Command{Env: about(file), Script: `
		if [ -d "$FILE" ]; then ls -Ap "$FILE"; exit 3; fi
		[ -e "$FILE" ] || exit 4
		[ -f "$FILE" ] || { echo it is not a regular file; exit 1; }
		cat "$FILE"`})
	switch {
	case err != nil:
		return "", 0, err
	case result.Truncated:
		return "", 0, mistake("the file is too large for this tool")
	case result.Passed() || result.ExitCode == isFolder || result.ExitCode == isMissing:
		return string(result.Output), result.ExitCode, nil
	}
	return "", 0, failure(result)
}

type readArguments struct {
	Path          string
	Offset, Limit int
}

func (t *Toolbox) read(ctx context.Context, a readArguments) (string, error) {
	text, status, err := t.load(ctx, a.Path)
	switch {
	case err != nil:
		return "", err
	case status == isMissing:
		return "", mistake("there is no such file")
	case status == isFolder || text == "":
		return cmp.Or(text, "[empty]"), nil
	case strings.Contains(text, "\x00"):
		return "", mistake("the file is binary")
	}
	// The whole file is masked, since a few lines may show too little of a secret to tell it by.
	lines := slices.Collect(strings.Lines(secrets.Redact(text)))
	first := max(a.Offset, 1)
	if first > len(lines) {
		return "", mistake(fmt.Sprintf("the file has only %d lines", len(lines)))
	}
	var out strings.Builder
	for i, line := range lines[first-1:] {
		if i > 0 && (i == a.Limit || out.Len()+len(line) > t.maxOutput()-100) {
			fmt.Fprintf(&out, "[%d lines in all: go on with offset %d]", len(lines), first+i)
			break
		}
		fmt.Fprintf(&out, "%d\t%s\n", first+i, strings.TrimRight(line, "\r\n"))
	}
	return out.String(), nil
}

type searchArguments struct{ Pattern, Path string }

func (t *Toolbox) search(ctx context.Context, a searchArguments) (string, error) {
	env := about(a.Path)
	env["PATTERN"], env["SHOW"] = a.Pattern, "-nH"
	if a.Pattern == "" {
		env["SHOW"] = "-l"
	}
	result, err := t.exec(ctx, sandbox.Command{Env: env, Script: fmt.Sprintf(
		`grep -rIE "$SHOW" --exclude-dir=.git --exclude-dir=node_modules --exclude-dir=.venv -e "$PATTERN" "$FILE" | head -n %d`, maxHits+1)})
	if err != nil || !result.Passed() {
		return "", cmp.Or(err, failure(result))
	}
	var hits []string
	masked := map[string][]string{}
	for line := range strings.Lines(string(result.Output)) {
		if line, err = t.maskHit(ctx, line, masked); err != nil {
			return "", err
		}
		hits = append(hits, fmt.Sprintf("%.300s", strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "./")))
	}
	if len(hits) > maxHits {
		hits = append(hits[:maxHits], "[there are more: narrow the search]")
	}
	return cmp.Or(strings.Join(hits, "\n"), "[no match]"), nil
}

var hitPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+?):(\d+):.*(?:[A-Za-z0-9+/]{40}|[A-Za-z0-9+/]{4}=+\s*$)`)
})

// maskHit shows a line that may be from inside a private key as it reads in its
// masked file, since the line alone does not tell. files remembers those.
func (t *Toolbox) maskHit(ctx context.Context, hit string, files map[string][]string) (string, error) {
	parts := hitPattern().FindStringSubmatch(hit)
	if parts == nil {
		return secrets.Redact(hit), nil
	}
	file := parts[1]
	if _, known := files[file]; !known {
		text, _, err := t.load(ctx, file)
		if _, unread := errors.AsType[mistake](err); err != nil && !unread {
			return "", err
		}
		files[file] = slices.Collect(strings.Lines(secrets.Redact(text)))
	}
	text := mask
	if n, _ := strconv.Atoi(parts[2]); n >= 1 && n <= len(files[file]) {
		text = files[file][n-1]
	}
	return secrets.Redact(file + ":" + parts[2] + ":" + text), nil
}

type editArguments struct {
	Path, Old string
	New       *string
}

func (t *Toolbox) edit(ctx context.Context, a editArguments) (string, error) {
	if a.New == nil {
		return "", mistake("new is required")
	}
	t.editing.Lock()
	defer t.editing.Unlock()
	text, status, err := t.load(ctx, a.Path)
	switch {
	case err != nil:
		return "", err
	case status == isFolder:
		return "", mistake("it is a folder")
	case status == isMissing && a.Old != "":
		return "", mistake("there is no such file: leave old empty to create it")
	}
	if text, err = replace(text, a.Old, *a.New); err != nil {
		return "", err
	}
	result, err := t.exec(ctx, sandbox.Command{Script: `mkdir -p "${FILE%/*}/" && cat > "$FILE"`, Env: about(a.Path), Stdin: strings.NewReader(text)})
	if err != nil || !result.Passed() {
		return "", cmp.Or(err, failure(result))
	}
	return "done", nil
}

func replace(text, old, replacement string) (string, error) {
	if old == "" && text != "" {
		return "", mistake("the file exists, so old must say what to replace")
	}
	// The model never sees carriage returns, and the file must keep them.
	if ends := strings.Count(text, "\r\n"); ends > 0 && (ends == strings.Count(text, "\n") || !strings.Contains(text, old)) {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = crlf.Replace(old), crlf.Replace(replacement)
	}
	switch n := strings.Count(text, old); {
	case n == 0 && strings.Contains(old, mask):
		return "", mistake(mask + " stands for a credential that you cannot see: edit the text around it")
	case n == 0:
		return "", mistake("old is not in the file: read it again, and copy the text exactly")
	case n > 1:
		return "", mistake(fmt.Sprintf("old is in the file %d times: give more of the text around it", n))
	}
	return strings.Replace(text, old, replacement, 1), nil
}

type runArguments struct {
	Command string
	Seconds int `json:"timeout_seconds"`
}

func (t *Toolbox) run(ctx context.Context, a runArguments) (string, error) {
	if strings.TrimSpace(a.Command) == "" {
		return "", mistake("command is required")
	}
	limit := time.Duration(min(cmp.Or(max(a.Seconds, 0), 300), int(MaxCommand.Seconds()))) * time.Second
	result, err := t.exec(ctx, sandbox.Command{Script: a.Command, Timeout: limit})
	if result.TimedOut {
		return fmt.Sprintf("%s\n[stopped after %s]", result.Output, limit), err
	}
	return fmt.Sprintf("%s\n[exit status %d]", result.Output, result.ExitCode), err
}
