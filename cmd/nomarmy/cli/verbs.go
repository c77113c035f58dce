package cli

import (
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// verbs is the whole command line. Each verb has a file of its own, and its
// Run method may take a context.Context, the *common flags and the opened *nomarmy.Repo.
type verbs struct {
	Common  common      `embed:""`
	Version versionFlag `help:"Print the version."`

	Check  checkVerb  `cmd:"" group:"Judge a change:" help:"Read a change for secrets, tampering and removed access checks."`
	Verify verifyVerb `cmd:"" group:"Judge a change:" help:"Check a change, run its tests in a sandbox, and prove that they catch it."`
	Run    runVerb    `cmd:"" group:"Judge a change:" help:"Have a worker make a change, verify it, and commit it to a branch of its own."`

	Jobs       jobsVerb       `cmd:"" group:"Manage jobs:" help:"List the jobs, or show, await, cancel or remove one."`
	Integrate  integrateVerb  `cmd:"" group:"Manage jobs:" help:"Merge jobs into a branch, once the merged tree is verified."`
	Acceptance acceptanceVerb `cmd:"" group:"Manage jobs:" help:"Tie a feature's criteria to tests, and check that they hold."`
	Runs       runsVerb       `cmd:"" group:"Manage jobs:" help:"Group jobs under limits on their number, dollars and hours."`
	Stats      statsVerb      `cmd:"" group:"Manage jobs:" help:"Count the jobs by verdict, finding, trust gate and agent."`
	Sweep      sweepVerb      `cmd:"" group:"Manage jobs:" help:"Remove the branches and records of old jobs whose work is merged."`
	Agents     agentsVerb     `cmd:"" group:"Manage jobs:" help:"List the agents, or add one."`
	Army       armyVerb       `cmd:"" group:"Manage jobs:" help:"Show the roles, and the agent that fills each."`
	Trust      trustVerb      `cmd:"" group:"Manage jobs:" help:"Map the repository's boundaries, and record people's decisions."`

	Hook       hookVerb       `cmd:"" group:"Fit it into your work:" help:"Judge each commit, push or agent's turn as it happens."`
	Replay     replayVerb     `cmd:"" group:"Fit it into your work:" help:"Check past commits, to see what the gate would raise."`
	Explain    explainVerb    `cmd:"" group:"Fit it into your work:" help:"Say why a kind of finding matters, and what to do."`
	Attest     attestVerb     `cmd:"" group:"Fit it into your work:" help:"Check the evidence that verify --attest signed."`
	Completion completionVerb `cmd:"" group:"Fit it into your work:" help:"Print a script that completes this command in a shell."`

	Init       initVerb       `cmd:"" group:"Set it up:" help:"Propose a contract for this repository, and write it if you agree."`
	Scan       scanVerb       `cmd:"" group:"Set it up:" help:"Show the contract that fits the repository, or check the present one for drift."`
	Harnesses  harnessesVerb  `cmd:"" group:"Set it up:" help:"List the harnesses, and why each matches this repository."`
	Validate   validateVerb   `cmd:"" group:"Set it up:" help:"Check the contract, the trust map and the operator's files."`
	MCP        mcpVerb        `cmd:"" group:"Set it up:" name:"mcp" help:"Serve the jobs and checks to a coordinating agent, over MCP."`
	Connect    connectVerb    `cmd:"" group:"Set it up:" help:"Register the MCP server and the feature playbook with a coding agent."`
	Registries registriesVerb `cmd:"" group:"Set it up:" help:"Check that no credential of a private registry was kept."`
	Doctor     doctorVerb     `cmd:"" group:"Set it up:" help:"Say what works on this machine, and how to mend the rest."`
	Clean      cleanVerb      `cmd:"" group:"Set it up:" help:"Remove what a crash left behind, and old caches."`
}

// onlyVerb leaves the other verbs out of the parser, if word is one. Reading them all takes a tenth of a check.
func onlyVerb(word string) []kong.Option {
	var others []string
	found := false
	for field := range reflect.TypeFor[verbs]().Fields() {
		if _, isVerb := field.Tag.Lookup("cmd"); isVerb && strings.ToLower(field.Name) == word {
			found = true
		} else if isVerb {
			others = append(others, field.Name)
		}
	}
	if !found {
		return nil
	}
	return []kong.Option{kong.IgnoreFields(`^verbs\.(?:` + strings.Join(others, "|") + `)$`)}
}
