package netenv

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"path"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
)

// placeInHome has a settings file exist in the step's home folder for as long as the step runs.
func (s *Settings) placeInHome(name, target, content string) {
	s.Files[name] = []byte(content)
	s.before = append(s.before, fmt.Sprintf(`mkdir -p "$HOME/%s" && cp %s/%s "$HOME/%s"`, path.Dir(target), Dir, name, target))
	s.after = append(s.after, `rm -f "$HOME/`+target+`"`)
}

func (s *Settings) addBundler() {
	const all, rubygems = "BUNDLE_MIRROR__ALL", "BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/"
	var file map[string]string
	_ = yaml.Unmarshal(read(cmp.Or(env("BUNDLE_USER_CONFIG"), inHome(".bundle/config"))), &file)
	s.set(address(cmp.Or(env(all), file[all])), all)
	// A shell passes on no variable with a colon in its name, and Bundler takes a bare host too.
	s.set(address(cmp.Or(env("BUNDLE_MIRROR__RUBYGEMS__ORG"), file[rubygems], file["BUNDLE_MIRROR__RUBYGEMS__ORG"])), "BUNDLE_MIRROR__RUBYGEMS__ORG")
}

func (s *Settings) addComposer() {
	for _, home := range []string{env("COMPOSER_HOME"), inXDG("composer"), inHome(".composer")} {
		var file struct {
			Repositories map[string]struct{ URL string }
		}
		_ = json.Unmarshal(read(filepath.Join(home, "config.json")), &file) // An entry may be false, and the others still count.
		mirror := address(cmp.Or(file.Repositories["packagist.org"].URL, file.Repositories["packagist"].URL))
		if home != "" && mirror != "" {
			s.set(mirror, "NOMARMY_PACKAGIST_MIRROR")
			s.before = append(s.before, `export COMPOSER_HOME="$HOME/.composer"`)
			const settings = `{"config": {"secure-http": %t}, "repositories": {"packagist.org": {"type": "composer", "url": %q}}}`
			s.placeInHome("composer.json", ".composer/config.json", fmt.Sprintf(settings, strings.HasPrefix(mirror, "https:"), mirror))
			return
		}
	}
}

// addNuGet copies the addresses of the user's package sources, and none of their credentials.
func (s *Settings) addNuGet() {
	var file struct {
		Sources []struct {
			Key   string `xml:"key,attr"`
			Value string `xml:"value,attr"`
		} `xml:"packageSources>add"`
	}
	_ = xml.Unmarshal(read(inHome(".nuget/NuGet/NuGet.Config")), &file)
	var sources, addresses []string
	for _, source := range file.Sources {
		if url := address(source.Value); url != "" {
			addresses = append(addresses, url)
			sources = append(sources, fmt.Sprintf(`<add key="%s" value="%s" allowInsecureConnections="true"/>`, html.EscapeString(source.Key),
				html.EscapeString(url)))
		}
	}
	if sources != nil {
		s.set(strings.Join(addresses, " "), "NOMARMY_NUGET_SOURCES")
		s.placeInHome("nuget.xml", ".nuget/NuGet/NuGet.Config",
			"<configuration><packageSources>"+strings.Join(sources, "")+"</packageSources></configuration>")
	}
}
