package secrets_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/secrets/internal/upstream"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
)

func ruleSet(t *testing.T) *upstream.Set {
	t.Helper()
	set, err := upstream.Load()
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestTableFollowsTheModule(t *testing.T) {
	set := ruleSet(t)
	table, err := set.Table()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]byte{"table.go": table, "NOTICE": set.Notice()} {
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run go generate (%v)", name, err)
		}
	}
}

// sample writes a random match of an expression.
func sample(out *strings.Builder, re *syntax.Regexp, rng *rand.Rand) {
	switch re.Op {
	case syntax.OpLiteral:
		out.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte(alphanumeric[rng.IntN(len(alphanumeric))])
	case syntax.OpCharClass:
		var choices []rune
		for pair := range slices.Chunk(re.Rune, 2) {
			for r := max(pair[0], ' '); r <= min(pair[1], '~'); r++ {
				choices = append(choices, r)
			}
		}
		if choices == nil {
			choices = []rune{'\n'}
		}
		out.WriteRune(choices[rng.IntN(len(choices))])
	case syntax.OpAlternate:
		sample(out, re.Sub[rng.IntN(len(re.Sub))], rng)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			sample(out, sub, rng)
		}
	case syntax.OpQuest, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		bounds := map[syntax.Op][2]int{syntax.OpQuest: {0, 1}, syntax.OpStar: {0, 8}, syntax.OpPlus: {6, 14}, syntax.OpRepeat: {re.Min, re.Max}}[re.Op]
		if bounds[1] < 0 {
			bounds[1] = bounds[0] + 24
		}
		for range bounds[0] + rng.IntN(bounds[1]-bounds[0]+1) {
			sample(out, re.Sub[0], rng)
		}
	}
}

// samples gives files with generated credentials for every rule, by name.
func samples(t *testing.T, set *upstream.Set) map[string]string {
	names := map[string]string{
		"freemius-secret-key": "a.php", "hashicorp-tf-password": "a.tf", "kubernetes-secret-yaml": "a.yaml",
		"nuget-config-password": "nuget.config", "pkcs12-file": "a.p12",
	}
	rng := rand.New(rand.NewPCG(1, 2))
	files := map[string]string{}
	for _, rule := range set.Rules {
		re, err := syntax.Parse(rule.Regex, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		count := 12
		if rule.ID == "kubernetes-secret-yaml" {
			count = 100 // few of its random matches keep their word boundaries
		}
		for i := range count {
			var text strings.Builder
			fmt.Fprintf(&text, "# %s\n\n", strings.Join(rule.Keywords, " "))
			sample(&text, re, rng)
			files[fmt.Sprintf("%s.%d.%s", rule.ID, i, names[rule.ID])] = text.String() + "\n"
		}
	}
	return files
}

func TestFindsAllThatGitleaksFinds(t *testing.T) {
	enginetest.NeedProgram(t, "gitleaks")
	set, dir := ruleSet(t), t.TempDir()
	files := samples(t, set)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	report, err := exec.CommandContext(t.Context(), "gitleaks", "dir", dir, "--exit-code=0", "--report-format=json", "--report-path=-").Output()
	if err != nil {
		t.Fatal(err)
	}
	var leaks []struct{ RuleID, File, Secret string }
	if err := json.Unmarshal(report, &leaks); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, leak := range leaks {
		seen[leak.RuleID] = true
		name := filepath.Base(leak.File)
		text := files[name]
		start := strings.LastIndex(text, leak.Secret)
		overlaps := func(m secrets.Match) bool { return start < 0 || m.Start < start+len(leak.Secret) && start < m.End }
		if !secrets.KeyStore(name) && !slices.ContainsFunc(secrets.Scan(name, text), overlaps) {
			t.Errorf("missed %s in %q", leak.RuleID, text)
		}
	}
	for _, rule := range set.Rules {
		if !seen[rule.ID] {
			t.Errorf("no sample of %s was a leak to gitleaks", rule.ID)
		}
	}
	t.Logf("%d leaks, of %d rules", len(leaks), len(seen))
}
