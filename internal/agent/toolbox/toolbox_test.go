package toolbox_test

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
	"github.com/nomarmy/nomarmy/internal/testkit/boxtest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestTools(t *testing.T) {
	token, hostFile := repotest.Token(), filepath.Join(t.TempDir(), "private")
	if err := os.WriteFile(hostFile, []byte("of the host"), 0o600); err != nil {
		t.Fatal(err)
	}
	quoted, _ := json.Marshal(hostFile)
	box := boxtest.Start(t, map[string]string{
		"a.txt": "one\ntwo\nthree\ntwo\n", "dos.txt": "a\r\nb\r\n", "-n": "dash\n", "src/key.py": "key = '" + token + "'\nx = 1\n", "blob": "\x00",
	})
	tools := &toolbox.Toolbox{Sandbox: box, MaxOutput: 1000}
	for _, c := range []struct{ tool, arguments, want string }{
		{"read", `{"path":"a.txt","offset":2,"limit":2}`, "2\ttwo\n3\tthree\n[4 lines in all: go on with offset 4]"},
		{"read", `{"path":"/workspace/src"}`, "key.py"},
		{"read", `{"path":"-n"}`, "1\tdash"},
		{"read", `{"path":"src/key.py"}`, "key = '[redacted]'"},
		{"read", `{"path":"blob"}`, "error: the file is binary"},
		{"read", `{"path":"a.txt","offset":9}`, "error: the file has only 4 lines"},
		{"read", `{"path":` + string(quoted) + `}`, "error: there is no such file"},
		{"read", `{"path":"a\u0000"}`, "error: an argument has a NUL"},
		{"read", `{"file":"a.txt"}`, "error: the arguments do not fit"},
		{"read", `{"path":"a.txt"`, "error: the arguments are not valid JSON"},
		{"search", `{"pattern":"th(r|x)ee"}`, "a.txt:3:three"},
		{"search", `{"pattern":"","path":"src"}`, "src/key.py"},
		{"search", `{"pattern":"key"}`, "src/key.py:1:key = '[redacted]'"},
		{"search", `{"pattern":"--absent"}`, "[no match]"},
		{"edit", `{"path":"a.txt","old":"two","new":"2"}`, "error: old is in the file 2 times"},
		{"edit", `{"path":"a.txt","old":"","new":"gone"}`, "error: the file exists"},
		{"edit", `{"path":"a.txt","old":"one"}`, "error: new is required"},
		{"edit", `{"path":"src/key.py","old":"'[redacted]'","new":"x"}`, "error: [redacted] stands for"},
		{"edit", `{"path":"src/key.py","old":"x = 1","new":"x = 2"}`, "done"},
		{"edit", `{"path":"dos.txt","old":"a\nb","new":"a\nc\nb"}`, "done"},
		{"edit", `{"path":"new dir/$(touch x)","old":"","new":"made\n"}`, "done"},
		{"run", `{"command":"cat src/key.py; exit 3"}`, "[redacted]'\nx = 2\n\n[exit status 3]"},
		{"run", `{"command":"seq 100000"}`, "bytes left out]"},
		{"run", `{"command":"sleep 600","timeout_seconds":1}`, "[stopped after 1s]"},
		{"bash", `{}`, `error: there is no tool "bash"`},
	} {
		result, err := tools.Call(t.Context(), model.Call{Name: c.tool, Arguments: c.arguments})
		if err != nil || !strings.Contains(result.Text, c.want) || result.Failed != strings.HasPrefix(c.want, "error:") || len(result.Text) > 1100 {
			t.Errorf("%s %s: got %+v, %v", c.tool, c.arguments, result, err)
		}
	}
	want := "one\ntwo\nthree\ntwo\na\r\nc\r\nb\r\nkey = '" + token + "'\nx = 2\nmade\n"
	if got := boxtest.Output(t, box, `cat a.txt dos.txt src/key.py 'new dir/$(touch x)'; test ! -e x || echo expanded`); got != want {
		t.Errorf("the files hold %q", got)
	}

	tools.ReadOnly = true
	if result, _ := tools.Call(t.Context(), model.Call{Name: "run", Arguments: `{"command":"true"}`}); !result.Failed || len(tools.Tools()) != 2 {
		t.Errorf("a read-only toolbox gave %+v, and offers %v", result, tools.Tools())
	}
}

func TestSearchShowsNoLineOfAPrivateKey(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	file := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: slices.Concat(key, key.Seed(), key)}))
	lines := strings.Split(file, "\n")
	tools := &toolbox.Toolbox{Sandbox: boxtest.Start(t, map[string]string{"id.pem": file, "sums": lines[2] + "\n"})}
	result, err := tools.Call(t.Context(), model.Call{Name: "search", Arguments: `{"pattern":"^[^-]"}`})
	if err != nil || strings.Count(result.Text, "[redacted]") != len(lines)-3 || !strings.Contains(result.Text, "sums:1:"+lines[2]) {
		t.Errorf("got %+v, %v", result, err)
	}
}
