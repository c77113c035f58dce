package pipeline

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/machine"
	"github.com/nomarmy/nomarmy/internal/version"
	"github.com/nomarmy/nomarmy/verify"
)

// A lastPass is a checkout's latest verification that passed, with all that it depended on.
type lastPass struct {
	Key      string
	Time     time.Time
	Evidence verify.Evidence
	Findings []storedFinding
}

// A storedFinding keeps the identity, which a finding's JSON leaves out.
type storedFinding struct {
	verify.Finding
	Identity string
}

// passKey names the tree, base, contract with its policy, profile, environment and binary. It is "" where
// the runs depend on more than those.
func (v *Verification) passKey(change *frozen.Change, plan verify.Plan, environment machine.Prepared) string {
	program, err := os.Executable()
	if err != nil || plan.Surroundings.Access != nil || len(environment.Build().Failures) > 0 {
		return ""
	}
	binary, err := os.Stat(program)
	if err != nil {
		return ""
	}
	sum := sha256.New()
	err = json.NewEncoder(sum).Encode([]any{
		change.Tree, change.Base, v.Contract, plan.ProfileName, plan.Profile, plan.Refactor, plan.NoRegression, plan.Setup, plan.Spec.Env,
		environment.Backend, environment.Build().Key, version.String(), program, binary.Size(), binary.ModTime(),
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (p *Pipeline) lastPassFile() string {
	return filepath.Join(p.StateDir, "passes", fmt.Sprintf("%x.json", sha256.Sum256([]byte(p.Rules.Dir()))))
}

func (p *Pipeline) recallPass(key string) (verify.Evidence, []verify.Finding, bool) {
	var last lastPass
	data, err := os.ReadFile(p.lastPassFile())
	if key == "" || err != nil || json.Unmarshal(data, &last) != nil || last.Key != key || last.Evidence.Verification == nil {
		return verify.Evidence{}, nil, false
	}
	var findings []verify.Finding
	for _, stored := range last.Findings {
		stored.Finding.Identity = stored.Identity
		findings = append(findings, stored.Finding)
	}
	last.Evidence.Verification.Reused = &last.Time
	return last.Evidence, findings, true
}

// keepPass ignores errors: without the file, the tests run again.
func (p *Pipeline) keepPass(key string, evidence verify.Evidence, findings []verify.Finding) {
	// A proof that could not be made may succeed the next time.
	unsettled := slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Kind == verify.KindProofMissing })
	if key == "" || evidence.Verification.Status != verify.Pass || unsettled {
		return
	}
	last := lastPass{Key: key, Time: time.Now().UTC().Truncate(time.Second), Evidence: evidence}
	for _, f := range findings {
		last.Findings = append(last.Findings, storedFinding{f, f.Identity})
	}
	if data, err := json.Marshal(last); err == nil && os.MkdirAll(filepath.Dir(p.lastPassFile()), 0o700) == nil {
		_ = atomicfile.Write(p.lastPassFile(), data, 0o600)
	}
}
