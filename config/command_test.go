package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/config"
)

func TestCommandsTakeAFolderAndPaths(t *testing.T) {
	const text = `verification:
    quick:
        commands:
            - make lint
            - run: pytest $NOMARMY_AFFECTED_TEST_FILES
              dir: back end
              paths:
                - shared/**
            - run: a || b
              dir: web
`
	contract, err := config.ParseContract("c.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	profile := contract.Verification["quick"]
	want := []string{"make lint", "cd 'back end' && pytest $NOMARMY_AFFECTED_TEST_FILES", "cd web || exit\na || b"}
	if diff := cmp.Diff(want, profile.Commands); diff != "" {
		t.Error(diff)
	}
	if got := profile.Command(want[1]); got.Dir != "back end" || len(got.Paths) != 1 {
		t.Errorf("the second command is %+v", got)
	}
	var lenient config.Contract
	if err := yaml.Unmarshal([]byte(text), &lenient); err != nil {
		t.Fatal(err)
	}
	if again, _ := yaml.Marshal(lenient); string(again) != text {
		t.Errorf("written again, it is\n%s", again)
	}
}

func TestACommandThatIsListedTwiceRunsForBothEntries(t *testing.T) {
	var p config.Profile
	p.Add(config.Command{Run: "make", Paths: []config.Pattern{"a/**"}})
	p.Add(config.Command{Run: "make", Paths: []config.Pattern{"b/**"}})
	if got := p.Command("make").Paths; len(got) != 2 {
		t.Errorf("paths: %v", got)
	}
	p.Add(config.Command{Run: "make"})
	if got := p.Command("make").Paths; got != nil {
		t.Errorf("an entry without paths left %v", got)
	}
}

func TestFaultyCommandsAreRefused(t *testing.T) {
	for command, want := range map[string]string{
		"{run: x, dir: ../up}":      "commands[0].dir: must be a folder inside",
		"{run: x, dir: /abs}":       "commands[0].dir: must be a folder inside",
		"{run: x, paths: ['!a']}":   "commands[0].paths[0]: cannot exclude",
		"{run: x, path: [a]}":       `did you mean "paths"`,
		"{dir: a}":                  "commands[0].run: is required",
		"{echo the result is: bad}": "put it in quotes",
	} {
		_, err := config.ParseContract("c.yml", []byte("verification: {quick: {commands: ["+command+"]}}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", command, err)
		}
	}
}
