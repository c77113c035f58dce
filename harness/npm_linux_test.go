package harness_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestALockfileMayLackOnlyWhatNoManifestNames(t *testing.T) {
	const manifest = `{"scripts": {"test": "jest"}, "dependencies": {"@a/direct": "1"}}`
	const npm = "npm() { if [ $1 = ci ]; then echo \"$REFUSAL\" >&2; return 1; fi; echo \"ran $*\"; }\n"
	var script string
	for _, step := range compose(t, tree{"package.json": manifest, "package-lock.json": "{}"}.fs(), "").Recipe.Steps {
		if step.Name == "npm ci" {
			script = step.Script
		}
	}
	const indirect = "npm error Missing: fsevents@2.3.3 from lock file\n"
	for refusal, want := range map[string]bool{
		indirect: true,
		indirect + "npm error Missing: @a/direct@1.0.0 from lock file":       false,
		indirect + "npm error Invalid: lock file's b@1 does not satisfy b@2": false,
		"npm error network": false,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(manifest), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", npm+script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "NOMARMY_DEPS=" + dir, "NOMARMY_CACHE=" + dir, "REFUSAL=" + refusal}
		output, err := cmd.CombinedOutput()
		if strings.Contains(string(output), "ran install --no-save") != want || (err == nil) != want {
			t.Errorf("%s: %v\n%s", refusal, err, output)
		}
	}
}
