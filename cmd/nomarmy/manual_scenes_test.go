package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/manual"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// A scene is what a page of the manual takes for granted, and what comes of its commands.
type scene struct {
	// before is a script. It starts on main, with a clean checkout.
	before string
	// builds are the scripts that the builder's model runs, one for each job.
	builds []string
	// steps go by the longest start of a command.
	steps map[string]step
}

type step struct {
	exits  int
	prints string
	// after is a script that has to pass.
	after string
}

const (
	mend      = `echo '[ $1 -ge 0 ] && echo $1' > refund.sh; echo '! sh refund.sh -1' >> tests/refund_test.sh`
	onABranch = "git switch -qc fix; " + mend + "; git commit -qam fix"
	// Without a contract, the operator's harness proposes the profile.
	newcomer = "git rm -q .nomarmy.yml; git commit -qm 'no contract'; "
)

var scenes = map[string]scene{
	"README.md": {before: newcomer + onABranch, steps: map[string]step{
		"nomarmy check":  {prints: "ACCEPT"},
		"nomarmy init":   {prints: "Wrote"},
		"nomarmy verify": {prints: "proven"},
	}},
	"walkthrough.md": {
		before: newcomer + "git init -q --bare ~/origin; git remote add origin ~/origin; git push -qu origin main; " + onABranch,
		steps: map[string]step{
			"git ":           {},
			"nomarmy doctor": {prints: "local sandbox"},
			"nomarmy check":  {prints: "ACCEPT"},
			"nomarmy init":   {prints: "Wrote"},
			"nomarmy verify": {prints: "revert check  proven"},
			"nomarmy replay": {prints: "accept"},
		},
	},
	"commands.md": {before: onABranch, steps: map[string]step{
		"nomarmy check":        {prints: "ACCEPT"},
		"nomarmy check --base": {prints: `"verdict": "accept"`},
		"nomarmy verify":       {prints: "proven"},
	}},
	"reports.md": {before: onABranch + "; cp refund.sh refund.sh.bak", steps: map[string]step{
		"nomarmy check --format markdown": {exits: 3, prints: "## nomArmy: review"},
		"nomarmy check --output":          {exits: 3, after: "grep -q stray-file ../report.html; grep -q stray-file ../report.sarif"},
		"nomarmy explain":                 {prints: "test-weakened"},
	}},
	"attestation.md": {before: onABranch, steps: map[string]step{
		"openssl":        {},
		"nomarmy verify": {after: "test -s ~/evidence.json"},
		"nomarmy attest": {prints: "accept"},
	}},
	"ci.md": {before: onABranch + "; cp refund.sh refund.sh.bak; git add -A; git commit -qm stray", steps: map[string]step{
		"nomarmy replay": {prints: "stray-file"},
	}},
	"sandboxes.md": {before: onABranch, steps: map[string]step{"nomarmy verify": {prints: "local sandbox"}}},
	// A scene has no engine, and nothing may stand in for the one that was asked for.
	"containers.md": {before: onABranch, steps: map[string]step{"nomarmy verify": {exits: 3, prints: "verification-not-run"}}},
	// The shop has no dependencies, so no mirror is called.
	"installs.md": {before: onABranch, steps: map[string]step{"export ": {}, "nomarmy verify": {prints: "proven"}}},
	"findings.md": {steps: map[string]step{"nomarmy explain": {prints: "test-skipped"}}},
	"policy.md": {before: onABranch + "; cp ~/page.yml ~/policy.yml; mkdir migrations; echo '-- nothing' > migrations/1.sql", steps: map[string]step{
		"nomarmy check": {exits: 4, prints: "the data team"},
	}},
	"faults.md": {steps: map[string]step{"nomarmy doctor": {prints: "local sandbox"}}},
	"harnesses.md": {before: newcomer + ":", steps: map[string]step{
		"nomarmy harnesses": {prints: "refund.sh"},
		"nomarmy doctor":    {prints: "local sandbox"},
		"nomarmy init":      {after: "grep -q refund_test .nomarmy.yml"},
		"nomarmy scan":      {},
	}},
	"hooks.md": {steps: map[string]step{
		"nomarmy hook install git":    {after: "cp refund.sh refund.sh.bak; git add -A; git commit -qm stray 2>&1 | grep -q stray-file"},
		"nomarmy hook install claude": {after: "grep -q 'nomarmy hook run' .claude/settings.json"},
	}},
	"init.md": {before: newcomer + ":", steps: map[string]step{
		"nomarmy init": {prints: "Tried on HEAD"},
		"nomarmy scan": {},
	}},
	"mcp.md": {steps: map[string]step{"nomarmy connect": {after: "grep -q nomarmy .mcp.json"}}},
	"migration.md": {steps: map[string]step{
		"nomarmy validate": {prints: ".nomarmy.yml is valid"},
		"nomarmy doctor":   {prints: "local sandbox"},
		"nomarmy connect":  {after: "test -s .claude/commands/feature.md"},
	}},
	// The tests call no host, so the grant is only recorded.
	"network.md": {before: onABranch + "; cp ~/page.yml .nomarmy.local.yml", steps: map[string]step{
		"nomarmy validate": {prints: ".nomarmy.local.yml is valid"},
		"nomarmy verify":   {prints: "sandbox.payments.example.com:443"},
	}},
	"registries.md": {
		before: `cp ~/page.yml .nomarmy.local.yml; mkdir -p ~/.config/pip ~/.cargo
			echo "//npm.acme.test/:_authToken=$TOKEN" > ~/.npmrc
			printf '[global]\nindex-url = https://ci:%s@pypi.acme.test/simple\n' $TOKEN > ~/.config/pip/pip.conf
			echo "machine go.acme.test login ci password $TOKEN" > ~/.netrc
			printf '[registries.acme]\ntoken = "%s"\n' $TOKEN > ~/.cargo/credentials.toml`,
		steps: map[string]step{"nomarmy registries audit": {prints: "pass"}},
	},
	"tests-first.md": {builds: []string{"echo '! sh refund.sh -1' >> tests/refund_test.sh", "echo '[ $1 -ge 0 ] && echo $1' > refund.sh"},
		steps: map[string]step{
			"nomarmy run 'Reject":      {prints: "awaits-implementation"},
			"nomarmy run --tests-from": {prints: "was committed"},
			"nomarmy integrate":        {prints: "main is now at", after: "grep -q -- -1 tests/refund_test.sh"},
		}},
	"acceptance.md": {before: mend + "; mkdir acceptance; cp ~/page.yml acceptance/refunds.yml", steps: map[string]step{
		"nomarmy acceptance check": {prints: "unproven", after: "git checkout -q refund.sh; nomarmy acceptance check | grep -q '^broken.*REF-1'"},
	}},
	"jobs.md": {builds: []string{mend + "; echo false >> tests/refund_test.sh", "true", "sed -i '$d' tests/refund_test.sh"}, steps: map[string]step{
		"nomarmy run 'Reject":         {exits: 1, prints: "verification-failed"},
		"nomarmy run --continue-from": {prints: "was committed"},
		"nomarmy integrate":           {prints: "main is now at", after: "grep -q -- -ge refund.sh"},
		"nomarmy run --reviews":       {prints: "accept", after: `nomarmy jobs $(newest) --json | grep -q '"approves": true'`},
		"nomarmy jobs":                {after: `test -z "$(git branch --list 'agent/*')"`},
		"nomarmy sweep":               {prints: "no such job"},
	}},
	"runs.md": {builds: []string{mend}, steps: map[string]step{
		"run=":                {},
		"nomarmy run ":        {prints: "was committed"},
		"nomarmy runs status": {prints: "1 of 40 jobs"},
		"nomarmy runs finish": {prints: "## nomArmy run: Refunds"},
	}},
	"integration.md": {before: "nomarmy run Mend --command " + quoted(mend), steps: map[string]step{"nomarmy integrate": {prints: "main is now at"}}},
	"trust.md": {before: `nomarmy run Migrate --command 'mkdir migrations; echo "-- nothing" > migrations/1.sql' || test $? = 4`, steps: map[string]step{
		"nomarmy trust defect":           {prints: "recorded"},
		"nomarmy trust ack JOB --accept": {prints: "is accepted"},
		"nomarmy trust ack JOB --reject": {prints: "is rejected"},
	}},
}

// stage returns a shell in a small shop's repository, whose operator has two agents on loopback.
func stage(t *testing.T, s scene, page manual.Page, script string) *exec.Cmd {
	r := repotest.New(t, repotest.Files{
		".gitignore": ".nomarmy.local.yml\n",
		".nomarmy.yml": "verification: {quick: {commands: [sh tests/refund_test.sh]}}\n" +
			"trust: {sensitive: [{paths: [migrations/**], reason: the schema}]}\narmy: {roles: {builder: {agent: mine}}}\n",
		"refund.sh":            "echo $1\n",
		"tests/refund_test.sh": "sh refund.sh 1\n",
		"billing/ledger.py":    "class Ledger:\n    def refund(self):\n        return 1\n",
	})
	report := modeltest.Turn{Text: "It refuses them [refund.sh:1-1].\nSTATUS: done"}
	var turns []modeltest.Turn
	for _, build := range s.builds {
		call, err := json.Marshal(map[string]string{"command": build})
		r.Must(err)
		turns = append(turns, modeltest.Use("run", string(call)), report)
	}
	home := repotest.At(t, t.TempDir())
	home.Write(repotest.Files{
		"page.yml": append(page.Blocks("yaml"), "")[0],
		".config/nomarmy/agents.yml": fmt.Sprintf("agents:\n  mine: {kind: local, model: qwen, base_url: %q}\n  other-vendor: {kind: "+
			"local, model: llama, base_url: %q}\n",
			modeltest.Start(t, append(turns, report)...).URL, modeltest.Start(t, report).URL),
		".config/nomarmy/harnesses/shell/harness.yml": "name: shell\ndetect: [{file: refund.sh}]\nverification: {quick: {commands: " +
			"[sh tests/refund_test.sh]}}\n",
	})
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir, shell.Env = r.Dir, append(isolated(home.Dir), "NOMARMY_TEST_PAYMENTS_KEY="+repotest.Token())
	return shell
}

// isolated is an environment with none of the user's settings. $TOKEN is a fake credential.
func isolated(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TOKEN=" + repotest.Token(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		// No test may find an engine that the tests did not start.
		"DOCKER_HOST=unix://" + filepath.Join(home, "no-engine.sock"),
	}
}
