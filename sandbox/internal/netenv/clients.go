package netenv

import (
	"cmp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func (s *Settings) addProxies() {
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		upper := strings.ToUpper(name)
		s.set(hostAddress(env(name, upper), "http"), name, upper)
	}
	s.set(env("no_proxy", "NO_PROXY"), "no_proxy", "NO_PROXY")
	// Yarn Berry reads only its own.
	s.set(s.Env["http_proxy"], "YARN_HTTP_PROXY")
	s.set(s.Env["https_proxy"], "YARN_HTTPS_PROXY")
	for _, name := range []string{
		"RUSTUP_DIST_SERVER", "RUSTUP_UPDATE_ROOT", "NVM_NODEJS_ORG_MIRROR", "NODEJS_ORG_MIRROR",
		"UV_PYTHON_INSTALL_MIRROR", "PLAYWRIGHT_DOWNLOAD_HOST", "MVNW_REPOURL",
	} {
		s.set(address(env(name)), name)
	}
}

func (s *Settings) addGo() {
	file := readINI(cmp.Or(env("GOENV"), inConfig("go/env")))
	get := func(name string) string { return cmp.Or(env(name), file[name]) }
	s.set(goProxies(get("GOPROXY")), "GOPROXY")
	database, location, _ := strings.Cut(get("GOSUMDB"), " ")
	s.set(strings.TrimSpace(database+" "+address(location)), "GOSUMDB")
	for _, name := range []string{"GOPRIVATE", "GONOPROXY", "GONOSUMDB"} {
		s.set(get(name), name)
	}
}

// addPython gives pip and uv each other's index where only one has any, since
// a recipe may install with the one that the operator does not use.
func (s *Settings) addPython() (caFile string) {
	file := readINI("/etc/xdg/pip/pip.conf", "/etc/pip.conf", inHome(".pip/pip.conf"), inXDG("pip/pip.conf"),
		inConfig("pip/pip.conf"), inConfig("pip/pip.ini"), env("PIP_CONFIG_FILE"))
	get := func(variable, key string) string {
		return cmp.Or(env(variable), file["install."+key], file["global."+key])
	}
	pip := address(get("PIP_INDEX_URL", "index-url"))
	uv := address(cmp.Or(env("UV_DEFAULT_INDEX", "UV_INDEX_URL"),
		uvIndex(env("UV_CONFIG_FILE")), uvIndex(inXDG("uv/uv.toml")), uvIndex(inConfig("uv/uv.toml")), uvIndex("/etc/uv/uv.toml")))
	s.set(cmp.Or(pip, uv), "PIP_INDEX_URL")
	s.set(cmp.Or(uv, pip), "UV_DEFAULT_INDEX")
	s.set(addresses(get("PIP_EXTRA_INDEX_URL", "extra-index-url")), "PIP_EXTRA_INDEX_URL")
	s.set(addresses(env("UV_EXTRA_INDEX_URL")), "UV_EXTRA_INDEX_URL")
	s.set(hostAddress(get("PIP_PROXY", "proxy"), "http"), "PIP_PROXY")
	if hosts := get("PIP_TRUSTED_HOST", "trusted-host"); !strings.Contains(hosts, "@") {
		s.set(strings.TrimSpace(hosts), "PIP_TRUSTED_HOST")
	}
	return get("PIP_CERT", "cert")
}

func uvIndex(path string) string {
	var file struct {
		IndexURL string `toml:"index-url"`
		Index    []struct {
			URL     string
			Default bool
		}
	}
	if toml.Unmarshal(read(path), &file) != nil {
		return ""
	}
	for _, index := range file.Index {
		if index.Default {
			return index.URL
		}
	}
	return file.IndexURL
}

func (s *Settings) addNode() (caFile string) {
	file := readINI(cmp.Or(env("npm_config_userconfig", "NPM_CONFIG_USERCONFIG"), inHome(".npmrc")))
	get := func(key string) string {
		name := "npm_config_" + strings.ReplaceAll(key, "-", "_")
		return cmp.Or(env(name, strings.ToUpper(name)), file[key])
	}
	registry := address(get("registry"))
	s.set(registry, "npm_config_registry", "NPM_CONFIG_REGISTRY", "pnpm_config_registry")
	s.set(cmp.Or(address(env("YARN_NPM_REGISTRY_SERVER")), registry), "YARN_NPM_REGISTRY_SERVER")
	// Corepack joins paths to it without looking for a slash.
	s.set(strings.TrimSuffix(cmp.Or(address(env("COREPACK_NPM_REGISTRY")), registry), "/"), "COREPACK_NPM_REGISTRY")
	for _, key := range []string{"proxy", "https-proxy"} {
		name := "npm_config_" + strings.ReplaceAll(key, "-", "_")
		s.set(address(get(key)), name, "p"+name)
	}
	return get("cafile")
}
