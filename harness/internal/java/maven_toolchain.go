package java

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// leastMavens lists the releases of Maven below which the wrapper and the enforcer's rules do not expect to work.
func leastMavens(r install.Request, dir string, poms []string) (least []*semver.Version) {
	named := strings.TrimPrefix(path.Base(mavenAddress(r, dir)), "apache-maven-")
	if v, err := semver.NewVersion(named); err == nil {
		least = append(least, semver.New(v.Major(), v.Minor(), 0, "", ""))
	}
	for _, file := range poms {
		pom, _ := project.ParsePOM(r.Read(file))
		for _, plugin := range slices.Concat(pom.Plugins, pom.ManagedPlugins) {
			for _, allowed := range plugin.Mavens {
				from, _, _ := strings.Cut(pom.Expand(allowed), ",")
				if v, err := semver.NewVersion(pom.Expand(strings.Trim(from, "[(] "))); err == nil {
					least = append(least, semver.New(v.Major(), v.Minor(), v.Patch(), "", ""))
				}
			}
		}
	}
	return least
}

// mavenTool is the JDK with a Maven that is no older than any of least.
func mavenTool(java jdk, least []*semver.Version) sandbox.Tool {
	name, check, conda := "mvn", "command -v mvn >/dev/null", "maven=3.9"
	if len(least) > 0 {
		v := slices.MaxFunc(least, (*semver.Version).Compare)
		name += " >=" + v.String()
		check += fmt.Sprintf(` && { echo %s; mvn --batch-mode --version | sed -n 's/.*Apache Maven \([0-9.]*\).*/\1/p'; } | sort -V -c 2>/dev/null`, v)
		if v.Major() > 3 || v.Minor() > 9 {
			conda = fmt.Sprintf("maven>=%d.%d", v.Major(), v.Minor())
		}
	}
	tool := java.with(name, check, conda)
	tool.Install = install.Apt("default-jdk-headless", "maven")
	return tool
}
