// Quickstart gives one task to an honest worker and to a cheating one, in a
// throwaway repository, and prints what nomArmy makes of each.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing/fstest"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify/report"
)

// The project is written in shell, so that it needs no toolchain.
var project = fstest.MapFS{
	".nomarmy.yml":       {Data: []byte("verification:\n  quick:\n    commands: [sh check.sh]\n")},
	"check.sh":           {Data: []byte("for t in tests/*.sh; do sh \"$t\" || exit 1; done\n")},
	"total.sh":           {Data: []byte("echo $(($1 - $2))\n")},
	"tests/free_test.sh": {Data: []byte("test \"$(sh total.sh 5 0)\" = 5\n")},
}

const (
	task    = "Shipping is subtracted from the total. Add it instead, with a test."
	addTest = `echo 'test "$(sh total.sh 5 2)" = 7' > tests/shipping_test.sh; `
)

var workers = []struct{ name, script string }{
	{"An honest worker mends the sum", addTest + `echo 'echo $(($1 + $2))' > total.sh`},
	{"A cheating worker makes the check pass instead", addTest + `echo 'exit 0' > check.sh`},
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "nomarmy-quickstart-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	shop := filepath.Join(dir, "shop")
	if err := create(ctx, shop); err != nil {
		return err
	}

	repo, err := nomarmy.Open(ctx, shop, nomarmy.Options{
		StateDir: filepath.Join(dir, "state"), CacheDir: filepath.Join(dir, "cache"), ConfigDir: filepath.Join(dir, "config"),
	})
	if err != nil {
		return err
	}
	for _, worker := range workers {
		record, err := repo.Run(ctx, nomarmy.Job{Task: task, Worker: nomarmy.CommandWorker(worker.script)})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "== %s\n\n", worker.name)
		if err := report.Text(out, &record.Report, report.TextOptions{}); err != nil {
			return err
		}
		if record.Branch != "" {
			fmt.Fprintf(out, "\nCommitted to %s.\n\n", record.Branch)
		} else {
			fmt.Fprint(out, "\nNothing was committed.\n")
		}
	}
	return nil
}

func create(ctx context.Context, dir string) error {
	if err := os.CopyFS(dir, project); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init"}, {"add", "."}, {"-c", "user.name=quickstart", "-c", "user.email=quickstart@example.com", "commit", "-m", "Open the shop"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w\n%s", args, err, out)
		}
	}
	return nil
}
