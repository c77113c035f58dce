package main

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
)

// A standIn refuses what GitHub's documentation says that GitHub refuses.
type standIn struct {
	*httptest.Server
	sync.Mutex
	runs     []checkRun
	comments []comment
	// pull and reviews are its answers about the one pull request.
	pull, reviews string
}

func (s *standIn) writeRun(w http.ResponseWriter, request *http.Request) {
	var run checkRun
	id, _ := strconv.Atoi(request.PathValue("id"))
	if id > 0 {
		run = s.runs[id-1]
	}
	err := json.NewDecoder(request.Body).Decode(&run)
	unfinished := run.Status == "completed" && run.Conclusion == ""
	if err != nil || run.Name == "" || run.HeadSHA == "" || unfinished || len(run.Output.Summary) > 65535 {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	if id == 0 {
		s.runs = append(s.runs, run)
		id, run.ID, run.Started = len(s.runs), int64(len(s.runs)), time.Now()
	}
	s.runs[id-1] = run
	_ = json.NewEncoder(w).Encode(run)
}

func (s *standIn) api() *http.ServeMux {
	mux := http.NewServeMux()
	answer := func(path string, body func(*http.Request) any) {
		mux.HandleFunc(path, func(w http.ResponseWriter, request *http.Request) { _ = json.NewEncoder(w).Encode(body(request)) })
	}
	mux.HandleFunc("POST /check-runs", s.writeRun)
	mux.HandleFunc("PATCH /check-runs/{id}", s.writeRun)
	answer("GET /commits/{head}/check-runs", func(request *http.Request) any {
		return map[string][]checkRun{"check_runs": slices.DeleteFunc(slices.Clone(s.runs), func(run checkRun) bool {
			return run.HeadSHA != request.PathValue("head") || run.Name != request.FormValue("check_name")
		})}
	})
	answer("GET /pulls/7", func(*http.Request) any { return json.RawMessage(s.pull) })
	answer("GET /pulls/7/reviews", func(*http.Request) any { return json.RawMessage(cmp.Or(s.reviews, "[]")) })
	answer("GET /pulls/7/comments", func(*http.Request) any { return s.comments })
	answer("GET /collaborators/owner/permission", func(*http.Request) any { return map[string]string{"permission": "write"} })
	answer("POST /pulls/7/reviews", func(request *http.Request) any {
		var review struct{ Comments []comment }
		_ = json.NewDecoder(request.Body).Decode(&review)
		s.comments = append(s.comments, review.Comments...)
		return struct{}{}
	})
	return mux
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
	err := errors.Join(rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], part(2)), json.Unmarshal(part(0), &token), json.Unmarshal(part(1), &token))
	return err == nil && token.Alg == "RS256" && token.Iss == "12" && token.Iat <= now && now < token.Exp && token.Exp <= now+600
}

func newStandIn(r origin, key *rsa.PublicKey) *standIn {
	git, _ := exec.LookPath("git") // the repository was made with it
	s, token, mux := &standIn{}, rand.Text(), http.NewServeMux()
	mux.HandleFunc("POST /app/installations/34/access_tokens", func(w http.ResponseWriter, request *http.Request) {
		if !validJWT(key, request.Header.Get("Authorization")) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token":%q}`, token)
	})
	api := http.StripPrefix("/repos/acme/shop", s.api())
	mux.HandleFunc("/repos/acme/shop/", func(w http.ResponseWriter, request *http.Request) {
		s.Lock()
		defer s.Unlock()
		if request.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		api.ServeHTTP(w, request)
	})
	served := []string{"GIT_PROJECT_ROOT=" + filepath.Join(r.dir, ".git"), "GIT_HTTP_EXPORT_ALL=1"}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/acme/shop.git", Env: served}
	mux.HandleFunc("/acme/shop.git/", func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != "x-access-token" || password != token {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		backend.ServeHTTP(w, request)
	})
	s.Server = httptest.NewServer(mux)
	r.t.Cleanup(s.Close)
	return s
}

func deliver(b *bot, kind, body, signed string) int {
	request, response := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("X-GitHub-Event", kind)
	request.Header.Set("X-Hub-Signature-256", signed)
	b.ServeHTTP(response, request)
	return response.Code
}

// An origin is the repository that the stand-in serves.
type origin struct {
	t   *testing.T
	dir string
}

// commit runs a script, commits what it wrote, and returns the commit.
func (o origin) commit(script string) string {
	shell := exec.Command("sh", "-ec", script+"\ngit add -A; git -c user.name=t -c user.email=t@example.com commit -qm work; git rev-parse HEAD")
	shell.Dir, shell.Env = o.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := shell.Output()
	if err != nil {
		o.t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// A scene is a bot, the stand-in and the repository.
type scene struct {
	origin
	*standIn
	bot *bot
}

func newScene(t *testing.T) scene {
	r := origin{t, t.TempDir()}
	r.commit(`git init -qb main; mkdir tests; echo 'echo $(($1 - $2))' > add.sh; echo 'test $(sh add.sh 1 0) = 1' > tests/zero_test.sh
		echo 'verification: {quick: {commands: ["for t in tests/*.sh; do sh $t || exit 1; done"]}}' > .nomarmy.yml`)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	github := newStandIn(r, &key.PublicKey)
	return scene{r, github, &bot{
		app: app{github.URL, "12", key}, secret: []byte(rand.Text()), clones: t.TempDir(), queue: make(chan event, 2),
		options: nomarmy.Options{Sandbox: nomarmy.SandboxLocal, StateDir: t.TempDir(), CacheDir: t.TempDir(), ConfigDir: t.TempDir()},
	}}
}

// push makes a head, which as a fork's is on no branch of the repository.
func (s scene) push(script string) string {
	head := strings.Repeat("1", 40)
	if script != "" {
		head = s.commit("git switch -q --detach main; " + script)
	}
	s.pull = fmt.Sprintf(`{"number":7,"user":{"login":"author"},"base":{"ref":"main"},"head":{"sha":%q}}`, head)
	return head
}

func (s scene) send(kind, action, rest string) event {
	const form = `{"action":%q,"installation":{"id":34},"repository":{"id":56,"full_name":"acme/shop","clone_url":%q},%s}`
	body := fmt.Sprintf(form, action, s.URL+"/acme/shop.git", cmp.Or(rest, `"pull_request":`+s.pull))
	if code := deliver(s.bot, kind, body, signature(s.bot.secret, []byte(body))); code != http.StatusAccepted {
		s.t.Fatalf("status %d", code)
	}
	return <-s.bot.queue
}

const (
	fix     = `echo 'echo $(($1 + $2))' > add.sh;`
	sumTest = `echo 'test $(sh add.sh 2 3) = 5' > tests/sum_test.sh;`
)

func TestEachHeadGetsItsCheckRun(t *testing.T) {
	s := newScene(t)
	for i, c := range []struct{ script, conclusion, summary string }{
		{fix + sumTest + ":", "success", "proven"},
		{fix + ":", "action_required", "untested"},
		{sumTest + `echo 'verification: {quick: {commands: ["true"]}}' > .nomarmy.yml`, "failure", "verification-failed"},
		{"", "failure", "could not be verified"},
	} {
		head := s.push(c.script)
		if err := s.bot.judge(t.Context(), s.send("pull_request", "synchronize", "")); (err == nil) != (c.script != "") || len(s.runs) != i+1 {
			t.Fatalf("case %d: %v", i, err)
		}
		if run := s.runs[i]; run.HeadSHA != head || run.Conclusion != c.conclusion || !strings.Contains(run.Output.Summary, c.summary) {
			t.Errorf("case %d: %s for %s:\n%s", i, run.Conclusion, run.HeadSHA, run.Output.Summary)
		}
	}
}

func TestReplicasApprovalsAndReruns(t *testing.T) {
	s := newScene(t)
	head := s.push(fix + sumTest + "echo old > add.sh.orig")
	judge := func(e event) {
		if err := s.bot.judge(t.Context(), e); err != nil {
			t.Error(err)
		}
	}
	var replicas sync.WaitGroup
	for _, e := range []event{s.send("pull_request", "opened", ""), s.send("pull_request", "opened", "")} {
		replicas.Go(func() { judge(e) })
	}
	replicas.Wait()
	s.reviews = fmt.Sprintf(`[{"user":{"login":"owner","type":"User"},"state":"APPROVED","commit_id":%q}]`, head)
	judge(s.send("pull_request_review", "submitted", ""))
	s.reviews = ""
	judge(s.send("check_run", "rerequested", fmt.Sprintf(`"check_run":{"id":1,"external_id":%q}`, s.runs[0].ExternalID)))
	var conclusions []string
	for _, run := range s.runs {
		if run.Name == checkName {
			conclusions = append(conclusions, run.Conclusion)
		}
	}
	if fmt.Sprint(conclusions) != "[action_required success action_required]" {
		t.Error(conclusions)
	}
	if len(s.comments) != 1 || s.comments[0].Path != "add.sh.orig" || s.comments[0].Line != 1 || s.comments[0].Side != "RIGHT" {
		t.Errorf("%+v", s.comments)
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
