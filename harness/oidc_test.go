package harness_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/nomarmy/nomarmy/config"
)

func TestMockOIDCGrants(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := surround(t, "harnesses: [mock-oidc]", "", config.LevelNone)
	ok(err)
	server := httptest.NewServer(s.Services[0].Handler())
	defer server.Close()
	provider, err := oidc.NewProvider(t.Context(), server.URL+"/tenant")
	ok(err)
	client := oauth2.Config{ClientID: "web app", Endpoint: provider.Endpoint(), RedirectURL: "http://app.test/back?a=1"}
	client.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	verifier := oauth2.GenerateVerifier()
	visit := func(method string, form url.Values) (page string, back url.Values) {
		request := httptest.NewRequest(method, client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), strings.NewReader(form.Encode()))
		request.RequestURI, request.Header = "", http.Header{"Accept": {"text/html"}, "Content-Type": {"application/x-www-form-urlencoded"}}
		response, err := server.Client().Transport.RoundTrip(request)
		ok(err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		location, _ := url.Parse(response.Header.Get("Location"))
		return string(body), location.Query()
	}
	if page, _ := visit(http.MethodGet, nil); !strings.Contains(page, `name="username"`) {
		t.Errorf("a browser gets %s", page)
	}
	refused := func(_ *oauth2.Token, err error) {
		t.Helper()
		if answer, _ := errors.AsType[*oauth2.RetrieveError](err); answer == nil || answer.ErrorCode != "invalid_grant" {
			t.Errorf("want invalid_grant, got %v", err)
		}
	}
	login := url.Values{"username": {"tester"}, "claims": {`{"email": "tester@example.com"}`}}
	_, back := visit(http.MethodPost, login)
	refused(client.Exchange(t.Context(), back.Get("code"), oauth2.VerifierOption("wrong")))
	_, back = visit(http.MethodPost, login)
	token, err := client.Exchange(t.Context(), back.Get("code"), oauth2.VerifierOption(verifier))
	ok(err)
	refused(client.Exchange(t.Context(), back.Get("code"), oauth2.VerifierOption(verifier)))

	user, err := provider.UserInfo(t.Context(), client.TokenSource(t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}))
	if ok(err); user.Subject != "tester" || user.Email != "tester@example.com" || back.Get("a")+back.Get("state") != "1state" {
		t.Errorf("%+v, sent back with %v", user, back)
	}
	if _, err := provider.UserInfo(t.Context(),
		oauth2.StaticTokenSource(&oauth2.Token{AccessToken: strings.Replace(token.AccessToken, ".", ".e", 1)})); err == nil {
		t.Error("an altered token was taken")
	}
	token, err = (&clientcredentials.Config{ClientID: "job", TokenURL: client.Endpoint.TokenURL, Scopes: []string{"api"}}).Token(t.Context())
	ok(err)
	_, err = provider.Verifier(&oidc.Config{ClientID: "api"}).Verify(t.Context(), token.AccessToken)
	ok(err)
}
