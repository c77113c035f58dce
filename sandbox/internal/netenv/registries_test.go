package netenv_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
)

func TestTheMirrorsOfPNPMBundlerComposerAndNuGetComeWithoutCredentials(t *testing.T) {
	operator(t, map[string]string{
		".npmrc":                       "registry=https://npm.test/\n",
		".bundle/config":               "---\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: https://u:SECRET@gems.test/\nBUNDLE_GEMS__TEST: u:SECRET\n",
		".config/composer/config.json": `{"repositories": {"off": false, "packagist.org": {"url": "https://u:SECRET@php.test/"}}}`,
		".nuget/NuGet/NuGet.Config": "\ufeff" + `<?xml version="1.0" encoding="utf-8"?><configuration>
			<packageSources><add key="co" value="https://nuget.test/index.json"/></packageSources>
			<packageSourceCredentials><co><add key="ClearTextPassword" value="SECRET"/></co></packageSourceCredentials></configuration>`,
	})
	got := everything(netenv.Load())
	for _, want := range []string{"pnpm_config_registry:https://npm.test", "RUBYGEMS__ORG:https://gems.test", "php.test", "nuget.test"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
	if strings.Contains(got, password) {
		t.Errorf("a credential is in %s", got)
	}
}
