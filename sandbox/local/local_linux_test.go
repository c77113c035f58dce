package local_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestConformance(t *testing.T) {
	sandboxtest.Run(t, local.New(local.Options{CacheDir: t.TempDir()}))
}

func TestCarry(t *testing.T) { sandboxtest.RunCarry(t, newBackend(t)) }

func TestUnconfinedConformance(t *testing.T) {
	sandboxtest.RunBehaviour(t, local.Unconfined(local.Options{CacheDir: t.TempDir()}))
}

func TestUnconfinedMovesInstalledPaths(t *testing.T) {
	env := prepare(t, local.Unconfined(local.Options{CacheDir: t.TempDir()}), sandbox.Recipe{
		Env:   map[string]string{"MAPPED": "-Dx=/deps/m:/cache", "KEPT": "/var/cache /depsx a/deps"},
		Steps: []sandbox.Step{{Script: `ln -s "$PWD/a" link; echo "$NOMARMY_DEPS" >path`}},
	})
	expect(t, env, sandbox.Spec{Base: files("a", "tree ")},
		`test "$MAPPED" = "-Dx=$NOMARMY_DEPS/m:$NOMARMY_CACHE"; test "$(cat path)" = "$NOMARMY_DEPS"
		cat link; echo "$KEPT"`, "tree /var/cache /depsx a/deps\n")
}

func TestRenamesOfLowerFolders(t *testing.T) {
	env := prepare(t, newBackend(t), sandbox.Recipe{Steps: []sandbox.Step{{Offline: true,
		Script: "mkdir -p /deps/a/b src/made; printf dep >/deps/a/b/c"}}})
	spec := sandbox.Spec{Base: files("src/in/a", "a", "other/b", "b", "big/a", strings.Repeat("a", 700<<10), "big/b", strings.Repeat("b", 700<<10))}
	const rename = `rename() { perl -e 'rename $ARGV[0], $ARGV[1] or print $!' "$@"; }; `
	expect(t, env, spec, rename+`echo >src/new; chmod 750 src; rename src/ other/lib; rename /deps/a /deps/z; cd other; rename ../other ../top
		cd /workspace; cat top/lib/in/a /deps/z/b/c; stat -c %a top/lib; ls top/lib; ls -A`, "adep750\nin\nmade\nnew\nbig\ntop\n")
	// A rename that runs out of scratch space loses nothing.
	spec.Limits.ScratchMB = 1
	expect(t, env, spec, rename+"rename big huge; ls -A . big", "No space left on device.:\nbig\nother\nsrc\n\nbig:\na\nb\n")
}
