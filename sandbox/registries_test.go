package sandbox_test

import (
	"slices"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestNamedRegistries(t *testing.T) {
	got := sandbox.NamedRegistries(sandboxtest.Files{
		sandboxtest.Text("web/package-lock.json", `{"resolved": "https://me:pw@NPM.corp/a.tgz", "b": {"resolved":"git+http://10.0.0.7:8081"}}`),
		sandboxtest.Text("package.json", `{"repository": "x", "scripts": {"e2e": "wait-on http://localhost:3000"}}`),
		sandboxtest.Text("pom.xml", `<app>http://localhost:8080</app><db>jdbc:postgresql://db:5432</db><repository><url>https://maven.corp:8443/m2</url>`),
		sandboxtest.Text(".npmrc", "registry=http://[fd00::1]/\r\n"),
	})
	if want := []string{"10.0.0.7:8081", "[fd00::1]:80", "maven.corp:8443", "npm.corp:443"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
