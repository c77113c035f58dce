package netenv

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/egress"
)

// HostsVar lists further host:port pairs that installs may reach, whatever their addresses.
const HostsVar = "NOMARMY_INSTALL_HOSTS"

// publicRegistries are allowed by name, since a company's DNS may lead them to its own cache, or know only its proxy.
const publicRegistries = `
	proxy.golang.org sum.golang.org go.dev dl.google.com pypi.org files.pythonhosted.org
	registry.npmjs.org registry.npmjs.com registry.yarnpkg.com repo.yarnpkg.com nodejs.org npm.jsr.io cdn.playwright.dev
	crates.io index.crates.io static.crates.io static.rust-lang.org
	repo.maven.apache.org repo1.maven.org maven.google.com plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
	rubygems.org index.rubygems.org packagist.org repo.packagist.org getcomposer.org api.nuget.org repo.hex.pm builds.hex.pm pub.dev
	github.com api.github.com codeload.github.com objects.githubusercontent.com release-assets.githubusercontent.com
	conda.anaconda.org deb.debian.org security.debian.org archive.ubuntu.com security.ubuntu.com ports.ubuntu.com dl-cdn.alpinelinux.org`

// clientProxies are the variables by which single clients take a proxy.
const clientProxies = `PIP_PROXY CARGO_HTTP_PROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY GLOBAL_AGENT_HTTP_PROXY all_proxy ALL_PROXY
	npm_config_proxy npm_config_https_proxy pnpm_config_proxy pnpm_config_https_proxy`

// A Private network is a step's own loopback, with a gateway as the only way out.
type Private struct {
	Settings
	Gateway *egress.Gateway
	// Policy tells whether a step that failed would now have another network.
	Policy string
}

// LoadPrivate is [Load] for a recipe's steps that have a private network. The
// operator's own proxy serves the gateway, and is not shown to the steps.
func LoadPrivate(recipe sandbox.Recipe) Private {
	s := load()
	mirrors := s.mirrors()
	for _, step := range recipe.Steps {
		for _, secret := range step.Secrets {
			mirrors = append(mirrors, credentialHosts(string(secret.Data))...)
		}
	}
	mirrors = append(mirrors, recipe.Registries...)
	proxies := s.upstream(mirrors)
	for host := range strings.FieldsSeq(publicRegistries) {
		mirrors = append(mirrors, host+":443", host+":80")
	}
	s.useGateway()
	s.finish()
	return Private{
		Settings: s, Policy: fmt.Sprint(s.Env, s.Files, proxies, mirrors),
		Gateway: egress.NewGateway(egress.GatewayOptions{Registries: mirrors, Upstream: proxies.ProxyFunc()}),
	}
}

// Explain returns a line for a step's output that says what the gateway refused it, or "".
func (p Private) Explain() string {
	if p.Gateway == nil {
		return ""
	}
	refused := p.Gateway.Refused()
	if len(refused) == 0 {
		return ""
	}
	return fmt.Sprintf("\nnomArmy's proxy found no public address for %q. If that is a registry of yours, list it in %s.\n", refused, HostsVar)
}

// mirrors lists the hosts that the operator's settings name, other than proxies.
func (s *Settings) mirrors() []string {
	texts := []string{s.CondaChannel, string(s.Files["cargo.toml"])}
	for _, mirror := range s.maven.Mirrors {
		texts = append(texts, mirror.URL)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if name == "GOPROXY" || !strings.HasSuffix(strings.ToLower(name), "_proxy") {
			texts = append(texts, s.Env[name])
		}
	}
	hosts := sandbox.URLHosts(strings.Join(texts, " "))
	named := env(HostsVar)
	for pattern := range strings.SplitSeq(s.Env["GOPRIVATE"]+","+s.Env["GONOPROXY"], ",") {
		// A pattern without a domain would let in every host.
		if host, _, _ := strings.Cut(pattern, "/"); strings.Contains(strings.Trim(host, "*."), ".") {
			named += " " + host
		}
	}
	for host := range strings.FieldsSeq(strings.ReplaceAll(named, ",", " ")) {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":443"
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// credentialHosts lists the hosts that a file of the operator's credentials is for.
func credentialHosts(text string) []string {
	hosts, words := sandbox.URLHosts(text), strings.Fields(text)
	for i, word := range words {
		switch {
		case strings.HasPrefix(word, "//"): // npm's form has no scheme.
			hosts = append(hosts, sandbox.URLHosts("https:"+word)...)
		case word == "machine" && i+1 < len(words):
			hosts = append(hosts, sandbox.URLHosts("https://"+words[i+1])...)
		}
	}
	return hosts
}

// upstream gives the operator's proxies, with their passwords. Without the usual
// variables, one that a single client names serves for all but the operator's mirrors.
func (s *Settings) upstream(mirrors []string) *httpproxy.Config {
	all := env("all_proxy", "ALL_PROXY")
	config := &httpproxy.Config{
		HTTPProxy: cmp.Or(env("http_proxy", "HTTP_PROXY"), all), HTTPSProxy: cmp.Or(env("https_proxy", "HTTPS_PROXY"), all), NoProxy: s.Env["no_proxy"],
	}
	if config.HTTPProxy != "" || config.HTTPSProxy != "" {
		return config
	}
	var single string
	for name := range strings.FieldsSeq(clientProxies) {
		single = cmp.Or(single, s.Env[name])
	}
	for _, proxy := range s.maven.Proxies {
		if proxy.Active != "false" {
			single = cmp.Or(single, (&url.URL{Scheme: "http", Host: net.JoinHostPort(proxy.Host, cmp.Or(proxy.Port, "8080"))}).String())
		}
	}
	return &httpproxy.Config{HTTPProxy: single, HTTPSProxy: single, NoProxy: strings.Join(append([]string{config.NoProxy}, mirrors...), ",")}
}

// useGateway points every client at the gateway, in place of the operator's proxies.
func (s *Settings) useGateway() {
	maps.Copy(s.Env, egress.Env(nil))
	s.set(s.Env["http_proxy"], strings.Fields(clientProxies)...)
	s.set("1", "ELECTRON_GET_USE_PROXY")
	s.maven.Proxies = nil // They are restated from the variables.
	for _, scheme := range []string{"http", "https"} {
		s.addJavaOption("-D" + scheme + ".proxyHost=127.0.0.1 -D" + scheme + ".proxyPort=" + strconv.Itoa(egress.Port))
	}
}
