package registry

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A Requirement is one line for pip, without its comment.
type Requirement struct {
	// Source is the file that has it. An include that was followed is no requirement.
	Source, Line string
}

var (
	// byName matches a name, extras, versions and a marker.
	byName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*) *(\[[\w., -]*\])? *([(<>=!~][\w .,*+!<>=~()-]*)?(;[\w .,*+!<>=~()'"-]*)?$`)
	})
	// archiveName matches what pip takes for a file, though it has the shape of a name.
	archiveName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.(gz|bz2|xz|lz|lzma))( *\[.*\])? *(;|$)`)
	})
)

func (c *Credentials) pythonSetup(d Download) (setup, error) {
	for _, r := range d.Requirements {
		if reason := requirementFault(r.Line); reason != "" {
			return setup{}, refuse(r.Source, "%s", reason)
		}
	}
	for _, file := range d.Inputs {
		if path.Base(file.Path) == "uv.lock" {
			if err := checkUVLock(file); err != nil {
				return setup{}, err
			}
		}
	}
	s := setup{env: map[string]string{
		"PIP_ONLY_BINARY": ":all:", "PIP_NO_CACHE_DIR": "1", "PIP_KEYRING_PROVIDER": "disabled",
		"UV_NO_CONFIG": "1", "UV_KEYRING_PROVIDER": "disabled", "UV_PYTHON_DOWNLOADS": "never",
	}}
	if c.files[pipNetrc] != nil {
		s.script = pipNetrc.linkAs(".netrc")
	} else {
		// A variable with the host's mirror would win over the file.
		s.script = "unset PIP_CONFIG_FILE " + strings.Join(c.pipSets, " ") + "\nexport PIP_CONFIG_FILE=" + pipConf.path() + "\n"
	}
	return s, nil
}

// requirementFault says why pip could build something for a line, or is "".
func requirementFault(line string) string {
	if strings.ContainsFunc(line, func(c rune) bool { return c < ' ' || c > '~' }) {
		return "a requirement has a character that is not printable ASCII"
	}
	words := strings.Fields(line)
	first := slices.IndexFunc(words, func(word string) bool { return word[0] == '-' })
	if first < 0 {
		first = len(words)
	}
	if spec := strings.Join(words[:first], " "); spec != "" && (!byName().MatchString(spec) || archiveName().MatchString(spec)) {
		return "a requirement names a repository, address, folder or archive: require wheels by name and version"
	}
	for options := words[first:]; len(options) > 0; options = options[1:] {
		name, value, joined := strings.Cut(options[0], "=")
		if rest, short := strings.CutPrefix(options[0], "-i"); short && rest != "" {
			name, value, joined = "-i", rest, true
		}
		if !joined && name != "--require-hashes" && len(options) > 1 {
			options = options[1:]
			value = options[0]
		}
		if reason := optionFault(name, value); reason != "" {
			return reason
		}
	}
	return ""
}

func optionFault(name, value string) string {
	switch name {
	case "--require-hashes":
	case "-i", "--index-url", "--extra-index-url", "-f", "--find-links":
		if u := webAddress(value); u == nil || u.Scheme != "https" {
			return name + " needs an HTTPS address without a user or password"
		}
	case "--hash", "--trusted-host":
		if value == "" || value[0] == '-' || !madeOf(value, alphanumerics+".-_:[]") {
			return name + " needs one plain value"
		}
	case "-e", "--editable":
		return "an editable requirement has to be built"
	case "-r", "--requirement", "-c", "--constraint":
		return "an include has to name a file of the repository"
	default:
		return "the only options allowed are --index-url, --extra-index-url, --find-links, --trusted-host, --require-hashes and --hash"
	}
	return ""
}

func checkUVLock(file sandbox.File) error {
	lock, err := project.ParsePythonLock(file.Data)
	if err != nil {
		return refuse(file.Path, unreadableTOML)
	}
	for _, p := range lock.Package {
		folder := p.Source["editable"] + p.Source["virtual"]
		member := folder == "." || folder != "" && slices.Contains(lock.Manifest.Members, p.Name)
		if len(p.Source) != 1 || !member && !safeAddress(p.Source["registry"]) {
			return refuse(file.Path, "%s comes from git, an address or a path, and not from an HTTPS registry", p.Name)
		}
		if p.Sdist != nil {
			p.Wheels = append(p.Wheels, *p.Sdist)
		}
		if slices.ContainsFunc(p.Wheels, func(a struct{ URL string }) bool { return !safeAddress(a.URL) }) {
			return refuse(file.Path, "a file of %s has no HTTPS address without a user or password", p.Name)
		}
	}
	return nil
}

const unreadableTOML = "it is not TOML of the expected shape, so it cannot be checked"

func decodeTOML[T any](file sandbox.File, into *T) error {
	if toml.Unmarshal([]byte(asText(file.Data)), into) != nil {
		return refuse(file.Path, unreadableTOML)
	}
	return nil
}
