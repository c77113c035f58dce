package netenv

import (
	"cmp"
	"encoding/xml"
	"net/url"
	"slices"
	"strings"
)

// mavenSettings has no field for a server, a user or a password, so none is copied.
type mavenSettings struct {
	XMLName xml.Name      `xml:"settings"`
	Mirrors []mavenMirror `xml:"mirrors>mirror"`
	Proxies []mavenProxy  `xml:"proxies>proxy"`
}

type mavenMirror struct {
	ID       string `xml:"id"`
	MirrorOf string `xml:"mirrorOf"`
	URL      string `xml:"url"`
}

type mavenProxy struct {
	ID            string `xml:"id,omitempty"`
	Active        string `xml:"active,omitempty"`
	Protocol      string `xml:"protocol,omitempty"`
	Host          string `xml:"host"`
	Port          string `xml:"port,omitempty"`
	NonProxyHosts string `xml:"nonProxyHosts,omitempty"`
}

func (s *Settings) readMaven() {
	var file mavenSettings
	if xml.Unmarshal(read(inHome(".m2/settings.xml")), &file) != nil {
		file = mavenSettings{}
	}
	for i, mirror := range file.Mirrors {
		file.Mirrors[i].URL = address(mirror.URL)
		// Offline, Maven accepts only files that came from a repository ID that it still knows.
		if strings.Contains(mirror.MirrorOf, "*") || strings.Contains(mirror.MirrorOf, "central") {
			file.Mirrors[i].ID = "central"
		}
	}
	file.Mirrors = slices.DeleteFunc(file.Mirrors, func(m mavenMirror) bool { return m.URL == "" })
	s.maven = file
}

func (s *Settings) addMaven() {
	file := s.maven
	if len(file.Proxies) == 0 {
		file.Proxies = s.mavenProxies()
	}
	data, err := xml.Marshal(file)
	if err != nil || len(file.Mirrors)+len(file.Proxies) == 0 {
		return
	}
	s.Files["maven.xml"] = data
	s.before = append(s.before, `mkdir -p "$HOME/.m2" && cp `+Dir+`/maven.xml "$HOME/.m2/settings.xml"`)
	s.after = append(s.after, `rm -f "$HOME/.m2/settings.xml"`)
	s.addJavaOption("-Duser.home=$HOME")
}

// mavenProxies restates the proxy variables, which Java ignores.
func (s *Settings) mavenProxies() (proxies []mavenProxy) {
	direct := strings.FieldsFunc(s.Env["no_proxy"], func(r rune) bool { return r == ',' || r == ' ' })
	for _, host := range direct {
		direct = append(direct, "*."+strings.TrimLeft(host, "*."))
	}
	for _, protocol := range []string{"http", "https"} {
		if host, port := hostAndPort(s.Env[protocol+"_proxy"]); host != "" {
			proxies = append(proxies, mavenProxy{
				ID: protocol, Protocol: protocol, Host: host, Port: cmp.Or(port, "80"), NonProxyHosts: strings.Join(direct, "|"),
			})
		}
	}
	return proxies
}

func hostAndPort(address string) (host, port string) {
	u, err := url.Parse(address)
	if err != nil {
		return "", ""
	}
	return u.Hostname(), u.Port()
}
