package local_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
)

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil || testing.Short() {
		t.Skipf("needs %s, and no -short", program)
	}
}

func TestHostToolchainsWork(t *testing.T) {
	env := prepare(t, newBackend(t), sandbox.Recipe{})
	for program, script := range map[string]string{
		"python3": `mkdir d; python3 -c 'import os, ssl, multiprocessing as m; m.Lock(); os.rename("d", "e"); os.openpty(); print("ok")'`,
		"node":    `node -e 'require("os").userInfo(); console.log("ok")'`,
		"java": `echo 'class A { public static void main(String[] a) { java.util.UUID.randomUUID(); System.out.println("ok"); } }' >A.java
			java A.java`,
		"mvn": `mvn -v 2>&1 | grep -q Maven; echo ok`,
		"gcc": `echo 'int main() {}' >a.c; gcc a.c; ./a.out; echo ok`,
		"chromium": `chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
			--dump-dom 'data:text/html,<script>document.write("o"+"k")</script>' 2>/dev/null | grep -o ok`,
	} {
		t.Run(program, func(t *testing.T) {
			need(t, program)
			expect(t, env, sandbox.Spec{}, script, "ok\n")
		})
	}
}

func TestHomeShowsOnlyToolchains(t *testing.T) {
	home := t.TempDir()
	const secret = "private"
	write(t, home,
		".pyenv/shims/viapyenv", "#!/bin/sh\ncat $PYENV_ROOT/versions/3/word", ".pyenv/versions/3/word", "pyenv ",
		".asdf/shims/viaasdf", "#!/bin/sh\ncat $ASDF_DATA_DIR/installs/x/1/word /.tool-versions", ".asdf/installs/x/1/word", "asdf ",
		".tool-versions", "1 ",
		".nvm/versions/node/v1/bin/vianvm", "#!/bin/sh\ncat ${0%/*}/../include/node/word", ".nvm/versions/node/v1/include/node/word", "nvm ",
		".cargo/bin/rustup", "#!/bin/sh\ncat $RUSTUP_HOME/word", ".rustup/word", "rustup ",
		".sdkman/candidates/java/1/bin/viasdkman", "#!/bin/sh\ncat ${0%/*}/../lib/jvm.cfg", ".sdkman/candidates/java/1/lib/jvm.cfg", "sdkman ",
		"conda/bin/viaconda", "#!/bin/sh\ncat ${0%/*}/../conda-meta/word", "conda/conda-meta/word", "conda ",
		".local/share/pipx/x/bin/viapipx", "#!/bin/sh\ncat $HOST/.local/share/pipx/x/pyvenv.cfg", ".local/share/pipx/x/pyvenv.cfg", "pipx ",
		"jdk/word", "jdk", ".local/bin/tool", "", ".local/lib/python3.11/site-packages/x", "", "project/bin/tool", "",
		".ssh/key", secret, ".netrc", secret, ".cargo/credentials.toml", secret, ".local/share/keyrings/key", secret,
		".nvm/versions/node/v1/etc/npmrc", secret, ".pyenv/versions/3/pip.conf", secret, "conda/.condarc", secret, "project/lib/code", secret,
		"checkout/node_modules/.bin/tool", secret, "checkout/code", secret, "conda/state/job", secret,
	)
	must(t, os.Symlink("1", home+"/.sdkman/candidates/java/current"))
	must(t, os.Symlink("../share/pipx/x/bin/viapipx", home+"/.local/bin/viapipx"))
	must(t, os.Symlink("../../checkout/code", home+"/.local/bin/linked"))
	path := "/usr/bin:/bin:.:/"
	for dir := range strings.FieldsSeq(`. .pyenv/shims .asdf/shims .nvm/versions/node/v1/bin .cargo/bin .sdkman/candidates/java/current/bin
		conda/bin .local/bin project/bin checkout/node_modules/.bin`) {
		path = filepath.Join(home, dir) + ":" + path
	}
	for name, value := range map[string]string{"HOME": home, "PATH": path, "JAVA_HOME": home + "/jdk", "PYENV_ROOT": "", "RUSTUP_HOME": "",
		"ASDF_DATA_DIR": ""} {
		t.Setenv(name, value)
	}
	backend := local.New(local.Options{CacheDir: t.TempDir(), Hide: []string{home + "/checkout", home + "/conda/state"}})
	env := prepare(t, backend, sandbox.Recipe{Env: map[string]string{"HOST": home}})
	expect(t, env, sandbox.Spec{}, `viapyenv; viaasdf; vianvm; rustup; viasdkman; viaconda; viapipx; cat $JAVA_HOME/word
		if touch $RUSTUP_HOME/word 2>/dev/null; then echo writable; fi`, "pyenv asdf 1 nvm rustup sdkman conda pipx jdk")
	expect(t, env, sandbox.Spec{}, `grep -Rsl `+secret+` $HOST || true`, "")
}

func TestKeyFollowsTheToolchain(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	build := func(node string) sandbox.Build {
		if node != "" {
			write(t, dir, "node", node)
		}
		return prepare(t, backendIn(cache), sandbox.Recipe{}).Build()
	}
	first, same, upgraded := build("v1"), build(""), build("v22")
	if !same.Cached || upgraded.Cached || upgraded.Key == first.Key {
		t.Errorf("got %+v, %+v and, after an upgrade, %+v", first, same, upgraded)
	}
}

func TestNetworkedStepReachesNeitherTheHostsSocketsNorItsProxy(t *testing.T) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer port.Close()
	name := fmt.Sprint("nomarmy-test-", os.Getpid())
	abstract, err := net.Listen("unix", "@"+name)
	must(t, err)
	defer abstract.Close()
	t.Setenv("HTTPS_PROXY", "http://user:password@"+port.Addr().String())
	env := prepare(t, newBackend(t), sandbox.Recipe{Steps: []sandbox.Step{{Script: fmt.Sprintf(`exec >seen 2>&1; echo $HTTPS_PROXY
		perl -MIO::Socket -e 'print IO::Socket::INET->new("%s") ? "port" : "", IO::Socket::UNIX->new(Peer => "\0%s") ? "socket" : ""'`,
		port.Addr(), name)}}})
	expect(t, env, sandbox.Spec{}, `cat seen; test -z "$HTTPS_PROXY"`, "http://127.0.0.1:23128\n")
}

func TestKernelIsFiltered(t *testing.T) {
	expect(t, prepare(t, newBackend(t), sandbox.Recipe{}), sandbox.Spec{}, `grep -c -E '^(Seccomp:.2|Cap(Inh|Bnd|Amb):.0+)$' /proc/self/status
		if unshare --user true 2>/dev/null; then echo nested; fi; ls /proc/self/fd; echo reopened >/dev/stderr
		kill $PPID 2>/dev/null || true; sleep 0.05; ls /etc | grep -E 'shadow|ssh|npmrc|pip.conf|gitconfig|resolv' || true`, "4\n0\n1\n2\n3\nreopened\n")
}
