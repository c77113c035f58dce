package nomarmy_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
)

// exampleRepo makes a repository whose greeting is misspelt, runs script in it and opens it.
func exampleRepo(script string) (repo *nomarmy.Repo, remove func()) {
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	setUp := exec.Command("sh", "-ec", `git init -qb main repo; cd repo; mkdir tests
		echo 'verification: {quick: {commands: [sh tests/greet_test.sh]}}' > .nomarmy.yml
		echo 'echo helo' > greet.sh; echo 'sh greet.sh' > tests/greet_test.sh
		git add .; git -c user.name=example -c user.email=example@example.com commit -qm base; `+script)
	setUp.Dir, setUp.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if err := setUp.Run(); err != nil {
		log.Fatal(err)
	}
	repo, err = nomarmy.Open(context.Background(), filepath.Join(dir, "repo"), nomarmy.Options{
		StateDir: filepath.Join(dir, "state"), CacheDir: filepath.Join(dir, "cache"), ConfigDir: filepath.Join(dir, "config"),
	})
	if err != nil {
		log.Fatal(err)
	}
	return repo, func() { os.RemoveAll(dir) }
}

const mendGreeting = `echo 'echo hello' > greet.sh; echo 'sh greet.sh | grep hello' > tests/greet_test.sh`

func ExampleRepo_Check() {
	repo, remove := exampleRepo("cp greet.sh greet.sh.bak")
	defer remove()

	report, err := repo.Check(context.Background(), nomarmy.Target{})
	if err != nil {
		panic(err)
	}
	fmt.Println(report.Verdict)
	for _, finding := range report.Findings {
		fmt.Println(finding.Kind, finding.Path)
	}
	// Output:
	// review
	// stray-file greet.sh.bak
}

func ExampleRepo_Verify() {
	repo, remove := exampleRepo(mendGreeting)
	defer remove()

	report, err := repo.Verify(context.Background(), nomarmy.Target{Base: "main"}, verify.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(report.Verdict, report.Verification.Status, report.Regression.Status)
	// Output: accept pass proven
}

func ExampleRepo_Run() {
	repo, remove := exampleRepo("")
	defer remove()

	record, err := repo.Run(context.Background(), nomarmy.Job{Task: "Spell the greeting right", Worker: nomarmy.CommandWorker(mendGreeting)})
	if err != nil {
		panic(err)
	}
	fmt.Println(record.Verdict, record.Branch == "agent/"+record.ID)
	// Output: accept true
}
