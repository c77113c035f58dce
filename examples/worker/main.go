// Worker runs a job with a worker of its own: one that renames an identifier.
// The rename is committed to a branch only if the tests pass untouched. A
// worker that calls a model has the same shape: it thinks on the host, and acts
// through the sandbox.
//
//	worker OLD NEW
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

type renamer struct{ from, to string }

func (r renamer) Work(ctx context.Context, assignment nomarmy.Assignment) (nomarmy.WorkResult, error) {
	result, err := assignment.Sandbox.Run(ctx, sandbox.Command{
		Script: `grep -rIlwZ --exclude-dir=.git -e "$FROM" . | xargs -0r sed -i "s/\b$FROM\b/$TO/g"`,
		Env:    map[string]string{"FROM": r.from, "TO": r.to},
	})
	if err == nil && !result.Passed() {
		err = fmt.Errorf("the rename failed: %s", result.Output)
	}
	// This is only a claim. The files that it left are what is judged.
	return nomarmy.WorkResult{Report: "STATUS: done\nTESTS: not_run\nNOT_DONE: none\nNOTE: renamed " + r.from}, err
}

func main() {
	identifier := regexp.MustCompile(`^\w+$`)
	if len(os.Args) != 3 || !identifier.MatchString(os.Args[1]) || !identifier.MatchString(os.Args[2]) {
		log.Fatal("usage: worker OLD NEW, with two identifiers")
	}
	ctx := context.Background()
	repo, err := nomarmy.Open(ctx, ".", nomarmy.Options{})
	if err == nil {
		err = run(ctx, repo, renamer{os.Args[1], os.Args[2]}, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, repo *nomarmy.Repo, worker renamer, out io.Writer) error {
	record, err := repo.Run(ctx, nomarmy.Job{
		Task: fmt.Sprintf("Rename %s to %s", worker.from, worker.to), Worker: worker, Verify: verify.Options{Refactor: true},
	})
	if err != nil {
		return err
	}
	if record.Branch != "" {
		fmt.Fprintln(out, "Committed to", record.Branch)
	}
	return report.Text(out, &record.Report, report.TextOptions{})
}
