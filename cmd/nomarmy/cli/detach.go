package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/nomarmy/nomarmy"
)

const admitted, detachedVariable = "admitted ", "NOMARMY_DETACHED"

// detach runs this command line again in a process that outlives it, and passes on the job's ID or its refusal.
func detach(asJSON bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, os.Args[1:]...)
	child.Env, child.SysProcAttr = append(os.Environ(), detachedVariable+"=true"), ownSession()
	pipe, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	child.Stderr = child.Stdout
	if err := child.Start(); err != nil {
		return err
	}
	said := bufio.NewReader(pipe)
	line, _ := said.ReadString('\n')
	id, ok := strings.CutPrefix(strings.TrimSpace(line), admitted)
	if !ok {
		rest, _ := io.ReadAll(said)
		_ = child.Wait()
		return errors.New(strings.TrimPrefix(strings.TrimSpace(line+string(rest)), "nomarmy: "))
	}
	if asJSON {
		return printJSON(map[string]string{"id": id})
	}
	_, err = fmt.Println(id)
	return err
}

// runDetached prints one line and no more, since nobody reads on.
func runDetached(ctx context.Context, c *common, job nomarmy.Job) error {
	options := c.options()
	options.Progress = nil
	repo, err := nomarmy.Open(ctx, c.Repo, options)
	if err = errors.Join(err, os.Unsetenv(detachedVariable)); err != nil {
		return err
	}
	id, err := repo.Start(ctx, job)
	if err != nil {
		return err
	}
	fmt.Println(admitted + id)
	// A signal stops the job, which still has its work to save.
	_, err = repo.Wait(context.WithoutCancel(ctx), id)
	return err
}
