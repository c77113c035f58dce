package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

const paymentsSource = "def pay():\n    return 1\n\ndef refund():\n    return 2\n"

func proposePayments(t *testing.T, repo *nomarmy.Repo) *nomarmy.TrustProposal {
	t.Helper()
	entries, err := trust.ParseScoutReport("answer", []byte("I found these.\n```yaml\n"+
		"- {symbol: pay, file: pay.py, line: 1, category: money, reason: pays}\n"+
		"- {symbol: refund, file: pay.py, line: 4, category: money, reason: refunds}\n"+
		"- {symbol: refund, file: pay.py, line: 1, category: money, reason: misplaced}\n"+
		"- {symbol: steal, file: pay.py, line: 1, category: money, reason: invented}\n```\nSTATUS: done\n"))
	if err != nil {
		t.Fatal(err)
	}
	proposal, err := repo.ProposeTrustMap(t.Context(), entries, "scout-1")
	if err != nil {
		t.Fatal(err)
	}
	return proposal
}

func chooseInOrder(choices ...trust.Choice) func([]trust.Candidate) ([]trust.Choice, error) {
	return func([]trust.Candidate) ([]trust.Choice, error) { return choices, nil }
}

func TestAnAcceptedProposalGuardsItsSymbols(t *testing.T) {
	for name, held := range map[string]string{
		"comments only": "# Ours.", "brackets": "[] # Ours.\n",
		"indented with CRLF": "\ufeff# Ours.\r\n  - {symbol: '*', file: b.txt, category: data, reason: held}\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			git := repotest.New(t, repotest.Files{"pay.py": paymentsSource, "b.txt": "", trust.MapFile: held})
			repo := open(t, git.Dir, nomarmy.Options{})
			if proposal := proposePayments(t, repo); len(proposal.Added) != 2 || len(proposal.Refused) != 2 {
				t.Fatalf("got %+v", proposal)
			}
			_, err := repo.AcceptTrustProposal(t.Context())
			git.Must(err)
			if text, _ := os.ReadFile(git.Path(trust.MapFile)); !strings.Contains(string(text), "# Ours.") {
				t.Errorf("the comment is lost:\n%s", text)
			}
			git.Commit("Map payments", nil)
			git.Write(repotest.Files{"pay.py": strings.Replace(paymentsSource, "2", "3", 1)})
			report, err := repo.Check(t.Context(), nomarmy.Target{})
			git.Must(err)
			wantKinds(t, report, verify.KindMappedReach)
		})
	}
}

func TestAnEditedProposalIsReviewedEntryByEntry(t *testing.T) {
	git := repotest.New(t, repotest.Files{"pay.py": paymentsSource})
	repo := open(t, git.Dir, nomarmy.Options{})
	proposePayments(t, repo)
	text, err := os.ReadFile(git.Path(trust.ProposalFile))
	git.Must(err)
	git.Write(repotest.Files{trust.ProposalFile: strings.Replace(string(text), "pays", "charges", 1)})
	if _, err := repo.AcceptTrustProposal(t.Context()); err == nil {
		t.Error("all of an edited proposal was accepted")
	}
	if _, err := repo.ScanTrustMap(t.Context()); err == nil {
		t.Error("the edits were written over")
	}
	accept := trust.Choice{Action: trust.Accept}
	for _, faulty := range [][]trust.Choice{
		{accept}, {accept, {Action: "keep"}},
		{accept, {Action: trust.Edit, Entry: trust.Entry{Category: "cash"}}},
		{accept, {Action: trust.Edit, Entry: trust.Entry{Symbol: "absent"}}},
	} {
		if _, err := repo.ReviewTrustMap(t.Context(), chooseInOrder(faulty...)); err == nil {
			t.Errorf("%+v passed", faulty)
		}
	}
	added, err := repo.ReviewTrustMap(t.Context(),
		chooseInOrder(trust.Choice{Action: trust.Edit, Entry: trust.Entry{Category: trust.Data}}, trust.Choice{Action: trust.Skip}))
	if want := (trust.Entry{Symbol: "pay", File: "pay.py", Category: trust.Data, Reason: "charges"}); err != nil || len(added) != 1 || added[0] != want {
		t.Errorf("got %+v, %v", added, err)
	}
	if _, err := repo.AcceptTrustProposal(t.Context()); err == nil {
		t.Error("a partial review vouched for the rest")
	}
}

func TestAScanProposesGuardsWithinBounds(t *testing.T) {
	guard := "(user):\n    if not user.is_admin:\n        raise PermissionError()\n"
	git := repotest.New(t, repotest.Files{"app.py": "def purge" + guard + "def deep" + guard +
		"    a()\ndef a(): b()\ndef b(): c()\ndef c(): d()\ndef d(): pass\n", "tests/test_app.py": "def fake" + guard})
	proposal, err := open(t, git.Dir, nomarmy.Options{}).ScanTrustMap(t.Context())
	if err != nil || len(proposal.Added) != 1 || proposal.Added[0].Symbol != "purge" || len(proposal.Refused) != 1 {
		t.Errorf("got %+v, %v", proposal, err)
	}
}

func TestRulesAreGatedThroughSymlinks(t *testing.T) {
	git := repotest.New(t, repotest.Files{"meta/CODEOWNERS": "/a @a\n", "meta/notes.txt": "", "rules.yml": "trust: {codeowners: true}\n"})
	git.Must(os.Symlink("meta", git.Path(".github")))
	git.Must(os.Symlink("rules.yml", git.Path(".nomarmy.yml")))
	git.Commit("Link the rules", nil)
	for _, edit := range []struct {
		file, text string
		want       []verify.Kind
	}{
		{"meta/CODEOWNERS", "/a @b\n", []verify.Kind{verify.KindTrustConfig}},
		{"rules.yml", "trust: {codeowners: false}\n", []verify.Kind{verify.KindTrustConfig}},
		{"rules.yml", "trust:\n  codeowners: true\n", nil},
		{"meta/notes.txt", "a\n", nil},
	} {
		git.Write(repotest.Files{edit.file: edit.text})
		report, err := open(t, git.Dir, nomarmy.Options{}).Check(t.Context(), nomarmy.Target{})
		git.Must(err)
		wantKinds(t, report, edit.want...)
		git.Git("checkout", ".")
	}
}
