package services_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
)

// TestMain lets this binary be an OpenID Connect client inside a sandbox.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "log-in" {
		fmt.Println(logIn(context.Background(), os.Args[2]))
		return
	}
	m.Run()
}

func logIn(ctx context.Context, issuer string) (subject string, err error) {
	provider, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return "", err
	}
	client := oauth2.Config{ClientID: "app", Endpoint: provider.Endpoint(), RedirectURL: "http://app.test/back", Scopes: []string{oidc.ScopeOpenID}}
	verifier := oauth2.GenerateVerifier()
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := browser.Get(client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier), oidc.Nonce("once"),
		oauth2.SetAuthURLParam("login_hint", "tester")))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return "", err
	}
	token, err := client.Exchange(ctx, back.Query().Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		return "", err
	}
	id, err := provider.Verifier(&oidc.Config{ClientID: "app"}).Verify(ctx, fmt.Sprint(token.Extra("id_token")))
	if err != nil || id.Nonce != "once" {
		return "", errors.Join(err, errors.New("the ID token is not this login's"))
	}
	return id.Subject, nil
}

func TestRealClientLogsIn(t *testing.T) {
	t.Parallel()
	logsIn := func(t *testing.T, backend sandbox.Backend) {
		plan, err := harness.Builtin().Compose(fstest.MapFS{}, &config.Contract{Harnesses: []string{"mock-oidc"}})
		must(t, err)
		beside, err := plan.Surround(config.Environment{}, config.Profile{}, nil)
		must(t, err)
		self, err := os.ReadFile("/proc/self/exe")
		must(t, err)
		box, group := stage(t, backend, beside.Services, sandbox.File{Path: "client", Mode: 0o755, Data: self})
		must(t, group.Start(time.Minute, beside.Services...))
		expect(t, box, "./client log-in "+plan.Env["OIDC_ISSUER"]+"; ./client log-in http://localhost:8080/default; tail -n +2 /proc/net/route",
			"tester <nil>\ntester <nil>\n")
	}
	t.Run("local", func(t *testing.T) { logsIn(t, localBackend(t)) })
	t.Run("docker", func(t *testing.T) { logsIn(t, engineBackend(t, enginetest.Docker(t))) })
}
