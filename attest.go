package nomarmy

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/engine/attestation"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/version"
	"github.com/nomarmy/nomarmy/verify"
)

// An Attestation is what a key's holder vouches for about one tree. It says
// nothing of an approval, which is only the caller's word.
type Attestation struct {
	Tree string `json:"tree"`
	Base string `json:"base"`
	// Contract is "sha256:" and the digest of the contract's file, or "none".
	Contract string         `json:"contract"`
	Verdict  verify.Verdict `json:"verdict"`
	// Findings counts those above info, by kind.
	Findings map[verify.Kind]int `json:"findings"`
	// Verify names the profile that ran.
	Verify       verify.Options `json:"verify"`
	Verification verify.Outcome `json:"verification"`
	Regression   verify.Proof   `json:"regression"`
	// Sandbox names the backend. It is "none" where nothing isolated the run, and empty where nothing ran.
	Sandbox string `json:"sandbox"`
	// Environment is the key of the prepared dependencies.
	Environment string `json:"environment"`
	// Reached lists each host:port outside the sandbox that a run connected to.
	Reached []string `json:"reached,omitempty"`
	// Verifier is nomArmy's version.
	Verifier string    `json:"verifier"`
	Time     time.Time `json:"time"`
}

// Attest is [Repo.Verify], and signs the result whatever the verdict. The key
// is Ed25519 or ECDSA P-256. It returns a DSSE envelope with an in-toto
// statement, and keeps a copy at [Repo.AttestationFile].
func (r *Repo) Attest(ctx context.Context, target Target, options verify.Options, key crypto.Signer) (*verify.Report, []byte, error) {
	if err := attestation.Supported(key.Public()); err != nil {
		return nil, nil, err
	}
	var contract string
	report, err := r.judge(ctx, r.freezer(ctx, target), func(change *frozen.Change, report *verify.Report) (err error) {
		if contract, err = r.rules.Digest(change, report.Contract); err != nil {
			return err
		}
		return r.pipeline.Verify(ctx, change, report, options)
	})
	if err != nil {
		return nil, nil, err
	}
	v := report.Verification
	options.Profile = v.Profile
	said := Attestation{
		Tree: report.Tree, Base: report.Base, Contract: contract, Verdict: report.Verdict, Findings: map[verify.Kind]int{},
		Verify: options, Verification: v.Status, Regression: verify.ProofNotRun, Sandbox: v.Sandbox, Environment: v.Environment, Reached: v.Network.Reached,
		Verifier: version.String(), Time: time.Now().UTC().Truncate(time.Second),
	}
	if report.Regression != nil {
		said.Regression = report.Regression.Status
	}
	for _, f := range report.Findings {
		if f.Level > verify.Info {
			said.Findings[f.Kind]++
		}
	}
	envelope, err := attestation.Seal(ctx, key, report.Tree, said)
	if err != nil {
		return nil, nil, err
	}
	file := r.AttestationFile(report.Tree)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, nil, err
	}
	return report, envelope, atomicfile.Write(file, envelope, 0o644)
}

// AttestationFile is where the latest envelope for a tree is kept. It is
// outside the checkout, where it would change the tree that it speaks of.
func (r *Repo) AttestationFile(tree string) string {
	return filepath.Join(r.options.StateDir, "attestations", filepath.Base(tree)+".json")
}

// ErrNotAttested is wrapped by the errors that mean that an envelope does not prove what was asked.
var ErrNotAttested = errors.New("not attested")

// A Demand is what an attestation has to show.
type Demand struct {
	// Key is the public key that has to have signed it.
	Key crypto.PublicKey
	// Verdict is the worst that will do. The default is accept. Unless it is
	// blocked, the verification also has to have passed.
	Verdict verify.Verdict
	// Profile, if set, is the one that has to have run.
	Profile string
	// AllowNoSandbox takes a run without a sandbox, whose tests could have read the key.
	AllowNoSandbox bool
}

// VerifyAttestation checks that an envelope speaks of target, under its base
// and contract, and meets the demand. A nil envelope means the one at [Repo.AttestationFile].
func (r *Repo) VerifyAttestation(ctx context.Context, target Target, envelope []byte, demand Demand) (*Attestation, error) {
	if err := attestation.Supported(demand.Key); err != nil {
		return nil, err
	}
	if demand.Verdict = cmp.Or(demand.Verdict, verify.VerdictAccept); demand.Verdict.Level().Verdict() != demand.Verdict {
		return nil, fmt.Errorf("%q is not a verdict", demand.Verdict)
	}
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	change, here, err := r.freeze(ctx, store, target)
	if err != nil {
		return nil, err
	}
	if envelope == nil {
		if envelope, err = os.ReadFile(r.AttestationFile(here.Tree)); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: no envelope is kept here for tree %s", ErrNotAttested, here.Tree)
		} else if err != nil {
			return nil, err
		}
	}
	tree, said, err := attestation.Open[Attestation](ctx, demand.Key, envelope)
	if err == nil && (tree != here.Tree || said.Tree != tree) {
		err = fmt.Errorf("it is for tree %s, and this is tree %s", tree, here.Tree)
	}
	if err == nil && here.Empty && said.Base != here.Base && r.isAncestor(ctx, said.Base, here.Base) {
		// The change has been merged since, so it was judged by the rules of its time.
		change, here, err = r.freeze(ctx, store, Target{Base: said.Base, Head: here.Base})
	}
	var contract string
	if err == nil {
		contract, err = r.rules.Digest(change, here.Contract)
	}
	if err == nil {
		err = demand.unmet(&said, here, contract)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotAttested, err)
	}
	return &said, nil
}

func (r *Repo) isAncestor(ctx context.Context, older, newer string) bool {
	_, err := r.git.Output(ctx, "merge-base", "--is-ancestor", "--end-of-options", older, newer)
	return err == nil
}

// unmet also compares the base and the contract, since any tree passes as an empty change, or under empty rules.
func (d Demand) unmet(said *Attestation, here *verify.Report, contract string) error {
	switch {
	case said.Base != here.Base:
		return fmt.Errorf("it judges the change since %.10s, and this one starts at %.10s of %s", said.Base, here.Base, here.BaseRef)
	case said.Contract != contract:
		return fmt.Errorf("it was judged under contract %.17s, and the contract here is %.17s", said.Contract, contract)
	case said.Verdict.Level() > d.Verdict.Level():
		return fmt.Errorf("its verdict is %s, which is worse than %s", said.Verdict, d.Verdict)
	case said.Verification != verify.Pass && d.Verdict != verify.VerdictBlocked:
		return fmt.Errorf("its verification is %s", said.Verification)
	case d.Profile != "" && said.Verify.Profile != d.Profile:
		return fmt.Errorf("it ran profile %q, not %q", said.Verify.Profile, d.Profile)
	case said.Sandbox == string(SandboxNone) && !d.AllowNoSandbox:
		return errors.New("the run had no sandbox, so its tests could have read the key")
	}
	return nil
}
