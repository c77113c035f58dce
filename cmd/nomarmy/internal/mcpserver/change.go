package mcpserver

import (
	"context"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
)

type target struct {
	Base string `json:"base,omitempty" jsonschema:"what to compare with; default: the default branch"`
	Head string `json:"head,omitempty" jsonschema:"the change's last commit; default: the working tree"`
}

type runs struct {
	Verification     string `json:"verification,omitempty" jsonschema:"the verification profile; default: the only one, else quick"`
	VerifyRegression *bool  `json:"verify_regression,omitempty" jsonschema:"false leaves the revert check out, where the contract allows that"`
	Refactor         bool   `json:"refactor,omitempty" jsonschema:"behaviour is unchanged: the tests have to pass untouched"`
}

func (r runs) value() verify.Options {
	return verify.Options{Profile: r.Verification, Refactor: r.Refactor, NoRegression: r.VerifyRegression != nil && !*r.VerifyRegression}
}

type verifyInput struct {
	target
	runs
}

type evidenceInput struct {
	Op       nomarmy.QueryKind `json:"op"`
	Query    string            `json:"query,omitempty" jsonschema:"a name such as get or Store.get; for grep, a POSIX extended regular expression"`
	Path     string            `json:"path,omitempty" jsonschema:"the file to outline, or a file or folder to search in"`
	Revision string            `json:"base_ref,omitempty" jsonschema:"the commit to look at; default: HEAD"`
	Limit    uint              `json:"max_results,omitempty" jsonschema:"default 50, at most 200"`
}

type evidenceReply struct {
	Hits []string `json:"hits" jsonschema:"each as path:line: text"`
	More bool     `json:"more,omitempty"`
}

func (s *server) addChangeTools() {
	add(s, "check", reads, "Read a branch or the working tree for secrets, tampering and removed access checks. Runs nothing, and is quick.",
		func(ctx context.Context, in target) (judgment, error) {
			report, err := s.repo.Check(ctx, nomarmy.Target{Base: in.Base, Head: in.Head})
			if err != nil {
				return judgment{}, err
			}
			return judge(report), nil
		})
	add(s, "verify", adds, "Check a branch or the working tree, run its tests in an offline sandbox, and prove that they catch the change.",
		func(ctx context.Context, in verifyInput) (judgment, error) {
			report, err := s.repo.Verify(ctx, nomarmy.Target{Base: in.Base, Head: in.Head}, in.value())
			if err != nil {
				return judgment{}, err
			}
			return judge(report), nil
		})
	add(s, "repo_evidence", reads, "Find definitions, references, a file's outline or matching lines in a commit, with no model.",
		func(ctx context.Context, in evidenceInput) (evidenceReply, error) {
			query := nomarmy.Query{Kind: in.Op, Text: in.Query, Path: in.Path, Revision: in.Revision, Limit: int(min(in.Limit, 200))}
			hits, more, err := s.repo.Find(ctx, query)
			reply := evidenceReply{Hits: []string{}, More: more}
			for _, hit := range hits {
				reply.Hits = append(reply.Hits, hit.String())
			}
			return reply, err
		})
}
