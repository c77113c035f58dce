package pipeline

import (
	"context"
	"net/url"
	"os"
	"strings"
)

// lineLinks gives, for each forge, the path from a repository's page to a line of a commit.
var lineLinks = map[string]string{
	"github":    "/blob/{commit}/{path}#L{line}",
	"gitlab":    "/-/blob/{commit}/{path}#L{line}",
	"bitbucket": "/src/{commit}/{path}#lines-{line}",
	"codeberg":  "/src/commit/{commit}/{path}#L{line}",
}

// links gives the address of a line at the repository's forge, or "" where origin is at none that is known.
func (p *Pipeline) links(ctx context.Context) string {
	remote, _ := p.Rules.Git.Line(ctx, "config", "--get", "remote.origin.url") // it may have none
	if host, name, isSSH := strings.Cut(remote, ":"); isSSH && !strings.HasPrefix(name, "//") {
		remote = "ssh://" + host + "/" + name
	}
	origin, err := url.Parse(remote)
	if err != nil || origin.Hostname() == "" {
		return ""
	}
	// The login, which may be a token, stays behind.
	page := url.URL{Scheme: "https", Host: origin.Hostname(), Path: strings.TrimSuffix(strings.TrimSuffix(origin.Path, "/"), ".git")}
	forge, _, _ := strings.Cut(page.Host, ".")
	// CI says what kind a forge under another name is.
	for variable, kind := range map[string]string{"GITHUB_SERVER_URL": "github", "CI_SERVER_URL": "gitlab"} {
		if server, err := url.Parse(os.Getenv(variable)); err == nil && server.Hostname() == page.Host {
			forge = kind
		}
	}
	if lineLinks[forge] == "" {
		return ""
	}
	return page.String() + lineLinks[forge]
}
