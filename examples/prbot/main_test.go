package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// A standIn refuses what GitHub's documentation says that GitHub refuses.
type standIn struct {
	*httptest.Server
	started, completed chan sentRun
}

type sentRun struct {
	Name, Status, Conclusion string
	HeadSHA                  string `json:"head_sha"`
	Output                   *struct{ Title, Summary string }
}

func validJWT(key *rsa.PublicKey, header string) bool {
	parts := strings.Split(strings.TrimPrefix(header, "Bearer "), ".")
	if len(parts) != 3 {
		return false
	}
	part := func(i int) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(parts[i])
		return data
	}
	var token struct {
		Alg, Iss string
		Iat, Exp int64
	}
	digest, now := sha256.Sum256([]byte(parts[0]+"."+parts[1])), time.Now().Unix()
	return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], part(2)) == nil && json.Unmarshal(part(0), &token) == nil && json.Unmarshal(part(1), &token) == nil &&
		token.Alg == "RS256" && token.Iss == "12" && token.Iat <= now && now < token.Exp && token.Exp <= now+600
}

func newStandIn(r *repotest.Repo, key *rsa.PublicKey) *standIn {
	git, err := exec.LookPath("git")
	r.Must(err)
	s, token, mux := &standIn{started: make(chan sentRun, 9), completed: make(chan sentRun, 9)}, rand.Text(), http.NewServeMux()
	mux.HandleFunc("POST /app/installations/34/access_tokens", func(w http.ResponseWriter, request *http.Request) {
		if !validJWT(key, request.Header.Get("Authorization")) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token":%q}`, token)
	})
	checkRuns := func(seen chan sentRun, status int) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			var run sentRun
			switch err := json.NewDecoder(request.Body).Decode(&run); {
			case request.Header.Get("Authorization") != "Bearer "+token:
				w.WriteHeader(http.StatusUnauthorized)
			case err != nil, status == http.StatusCreated && (run.Name == "" || run.HeadSHA == ""), run.Status == "completed" && run.Conclusion == "",
				run.Output != nil && (run.Output.Title == "" || run.Output.Summary == "" || len(run.Output.Summary) > 65535):
				w.WriteHeader(http.StatusUnprocessableEntity)
			default:
				seen <- run
				w.WriteHeader(status)
				fmt.Fprint(w, `{"id":78}`)
			}
		}
	}
	mux.Handle("POST /repos/acme/shop/check-runs", checkRuns(s.started, http.StatusCreated))
	mux.Handle("PATCH /repos/acme/shop/check-runs/78", checkRuns(s.completed, http.StatusOK))
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/acme/shop.git", Env: []string{"GIT_PROJECT_ROOT=" + r.Path(".git"), "GIT_HTTP_EXPORT_ALL=1"}}
	mux.HandleFunc("/acme/shop.git/", func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != "x-access-token" || password != token {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		backend.ServeHTTP(w, request)
	})
	s.Server = httptest.NewServer(mux)
	r.T.Cleanup(s.Close)
	return s
}

func deliver(b *bot, kind, body, signed string) int {
	request, response := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("X-GitHub-Event", kind)
	request.Header.Set("X-Hub-Signature-256", signed)
	b.ServeHTTP(response, request)
	return response.Code
}

func TestEachHeadGetsItsCheckRun(t *testing.T) {
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification:\n  quick:\n    commands: ['for t in tests/*.sh; do sh $t || exit 1; done']\n",
		"add.sh":       "echo $(($1 - $2))\n", "tests/zero_test.sh": "test $(sh add.sh 1 0) = 1\n",
	})
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	r.Must(err)
	github := newStandIn(r, &key.PublicKey)
	b := &bot{
		app: app{github.URL, "12", key}, secret: []byte(rand.Text()), clones: t.TempDir(), queue: make(chan event, 1),
		options: nomarmy.Options{StateDir: t.TempDir(), CacheDir: t.TempDir(), ConfigDir: t.TempDir()},
	}
	const fix, test = "echo $(($1 + $2))\n", "test $(sh add.sh 2 3) = 5\n"
	for i, c := range []struct {
		files               repotest.Files
		conclusion, summary string
	}{
		{repotest.Files{"add.sh": fix, "tests/sum_test.sh": test}, "success", "proven"},
		{repotest.Files{"add.sh": fix}, "action_required", "untested"},
		{repotest.Files{"tests/sum_test.sh": test, ".nomarmy.yml": "verification: {quick: {commands: ['true']}}\n"}, "failure", "verification-failed"},
		{nil, "failure", "could not be verified"},
	} {
		head := strings.Repeat("1", 40)
		if c.files != nil {
			// A fork's commit is on no branch of the repository.
			r.Git("switch", "--quiet", "--detach", "main")
			head = r.Commit("work", c.files)
			r.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", i), head)
		}
		body := fmt.Sprintf(`{"action":"synchronize","installation":{"id":34},"repository":{"id":56,"full_name":"acme/shop","clone_url":%q},
			"pull_request":{"base":{"ref":"main"},"head":{"sha":%q}}}`, github.URL+"/acme/shop.git", head)
		if code := deliver(b, "pull_request", body, signature(b.secret, []byte(body))); code != http.StatusAccepted {
			t.Fatalf("status %d", code)
		}
		if err := b.judge(t.Context(), <-b.queue); (err == nil) != (c.files != nil) || len(github.completed) != 1 {
			t.Fatalf("case %d: %v", i, err)
		}
		if started, run := <-github.started, <-github.completed; started.HeadSHA != head || run.Conclusion != c.conclusion || !strings.Contains(run.Output.Summary, c.summary) {
			t.Errorf("case %d: %s for %s:\n%s", i, run.Conclusion, started.HeadSHA, run.Output.Summary)
		}
	}
}

func TestOnlySignedChangesAreQueued(t *testing.T) {
	b := &bot{secret: []byte("It's a Secret to Everybody"), queue: make(chan event, 1)}
	// The example in GitHub's documentation.
	if got := signature(b.secret, []byte("Hello, World!")); got != "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" {
		t.Error(got)
	}
	const opened = `{"action":"opened"}`
	for _, signed := range []string{"", signature([]byte("another"), []byte(opened)), signature(b.secret, []byte("{}"))} {
		if code := deliver(b, "pull_request", opened, signed); code != http.StatusUnauthorized {
			t.Errorf("status %d under %q", code, signed)
		}
	}
	for _, c := range []struct {
		kind, body string
		want       int
	}{
		{"issues", opened, http.StatusNoContent},
		{"pull_request", `{"action":"edited","changes":{"title":{}}}`, http.StatusNoContent},
		{"pull_request", `{"action":"edited","changes":{"base":{}}}`, http.StatusAccepted},
		{"pull_request", opened, http.StatusServiceUnavailable},
	} {
		if code := deliver(b, c.kind, c.body, signature(b.secret, []byte(c.body))); code != c.want {
			t.Errorf("status %d for %s", code, c.body)
		}
	}
}
