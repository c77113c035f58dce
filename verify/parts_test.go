package verify_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
)

func TestPaddingAChangeHidesNothing(t *testing.T) {
	t.Parallel()
	const guarded = "def erase(user, post):\n    if not user.is_admin:\n        raise PermissionDenied()\n    post.delete()\n"
	padding := strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", verify.MaxHeldBytes/8/1000)
	before, after := verify.FileSet{}, verify.FileSet{}
	want := []string{"unchecked  review"}
	for i := range 5 {
		name := fmt.Sprintf("views%d.py", i)
		before[name] = []byte(padding + guarded)
		after[name] = []byte(padding + "def erase(user, post):\n    post.delete()\n")
		want = append(want, "removed-check "+name+" review")
	}
	change, err := verify.Compare(t.Context(), before, after)
	if err != nil {
		t.Fatal(err)
	}
	var definitions []int
	whole := verify.Check{Name: "whole", Run: func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
		for _, f := range change.Files {
			definitions = append(definitions, len(f.New.Facts(ctx).Definitions))
		}
		return nil, nil
	}}
	findings, err := verify.Inspect(t.Context(), change, slices.Concat(checks.All(), trust.Checks(), []verify.Check{whole})...)
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Kind, " ", f.Path, " ", f.Level))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if !slices.Equal(definitions, []int{1, 1, 1, 1, 1}) {
		t.Errorf("a check of the whole change saw the definitions %v", definitions)
	}
}

func TestAnEndedContextDoesNotSpoilALaterParse(t *testing.T) {
	t.Parallel()
	v := verify.NewVersion("a.py", 0o644, []byte("x = 1\n"))
	ended, end := context.WithCancel(t.Context())
	end()
	if v.Facts(ended) != nil || v.Facts(t.Context()) == nil {
		t.Error("want no facts, and then facts")
	}
}

func TestACheckThatOutstaysItsTimeFailsClosed(t *testing.T) {
	t.Parallel()
	stuck := verify.Check{Name: "stuck", Timeout: time.Millisecond, Run: func(context.Context, *verify.Change) ([]verify.Finding, error) {
		<-t.Context().Done()
		return nil, nil
	}}
	findings, err := verify.Inspect(t.Context(), &verify.Change{}, stuck)
	if err != nil || len(findings) != 1 || findings[0].Level != verify.Review || !strings.Contains(findings[0].Message, "stuck check did not finish") {
		t.Errorf("got %+v, %v", findings, err)
	}
}
