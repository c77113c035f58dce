//go:build installs

package e2e

import (
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
)

func TestRedisImageInstallsWithoutAnEngine(t *testing.T) {
	r := served(t, "integration", queryRedis, `harnesses: [mock-oidc]
environment:
  env: {PORT: "6379"}
  `+seedRedis+`
  services: {cache: {source: image, image: "redis:7-alpine", health: redis-cli ping}}`, nil)
	report := verifyTree(t, r, nomarmy.Options{Sandbox: nomarmy.SandboxLocal}, verify.Options{})
	wantRun(t, report, verify.Pass, "conda-forge's Redis 7 stood in for the image redis:7-alpine")
	if report.Regression.Status != verify.Proven {
		t.Errorf("%+v", report.Regression)
	}
}
