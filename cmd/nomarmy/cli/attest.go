package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/engine/attestation"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// signing holds the flags with which verify signs its result.
type signing struct {
	Attest      *string `placeholder:"KEY" help:"Sign the result with this private key file: Ed25519 or ECDSA P-256."`
	Attestation string  `placeholder:"FILE" help:"Also write the signed envelope here. It is always kept in the state folder."`
}

func (s signing) verify(ctx context.Context, repo *nomarmy.Repo, target nomarmy.Target, runs verify.Options) (*verify.Report, error) {
	if s.Attest == nil && s.Attestation != "" {
		return nil, errors.New("--attestation needs --attest KEY")
	} else if s.Attest == nil {
		return repo.Verify(ctx, target, runs)
	}
	key, err := readKey("--attest", *s.Attest, attestation.ParsePrivateKey)
	if err != nil {
		return nil, err
	}
	if held, err := readBounded(s.Attestation); err == nil && len(held) > 0 && !strings.Contains(string(held), `"payloadType"`) {
		return nil, fmt.Errorf("--attestation would overwrite %s, which is no envelope", s.Attestation)
	}
	report, envelope, err := repo.Attest(ctx, target, runs, key)
	if err != nil {
		return nil, err
	}
	file := repo.AttestationFile(report.Tree)
	if s.Attestation != "" {
		if file, err = s.Attestation, os.WriteFile(s.Attestation, envelope, 0o644); err != nil {
			return nil, err
		}
	}
	fmt.Fprintln(os.Stderr, "nomarmy: signed", plain.Line(file))
	return report, nil
}

func readKey[K any](flag, file string, parse func([]byte) (K, error)) (key K, _ error) {
	if file == "" || strings.Contains(file, "-----") {
		return key, fmt.Errorf("%s takes the name of a key's file", flag)
	}
	data, err := readBounded(file)
	if err == nil {
		key, err = parse(data)
	}
	if err != nil {
		return key, fmt.Errorf("%s %s: %w", flag, file, err)
	}
	return key, nil
}

func readBounded(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, attestation.MaxBytes+1))
}

type attestVerb struct {
	Verify attestVerifyVerb `cmd:"" help:"Check that a key vouches for this change. Exit status 1 if it does not."`
}

type attestVerifyVerb struct {
	File           string         `arg:"" optional:"" help:"The envelope. Default: the one kept in the state folder for this tree."`
	Key            string         `required:"" placeholder:"FILE" help:"The signer's public key."`
	Base           string         `placeholder:"REF" help:"What the change has to have been compared with. Default: the default branch."`
	Head           string         `placeholder:"REF" help:"The change's last commit. Default: the working tree."`
	Verdict        verify.Verdict `default:"accept" enum:"accept,review,human,blocked" help:"The worst verdict that will do: ${enum}."`
	Profile        string         `placeholder:"NAME" help:"The profile that has to have run."`
	AllowNoSandbox bool           `help:"Take a run that had no sandbox."`
}

func (v *attestVerifyVerb) Run(ctx context.Context, c *common) error {
	key, err := readKey("--key", v.Key, attestation.ParsePublicKey)
	if err != nil {
		return err
	}
	var envelope []byte
	if v.File != "" {
		if envelope, err = readBounded(v.File); err != nil {
			return err
		}
	}
	repo, err := c.open(ctx)
	if err != nil {
		return err
	}
	said, err := repo.VerifyAttestation(ctx, nomarmy.Target{Base: v.Base, Head: v.Head}, envelope,
		nomarmy.Demand{Key: key, Verdict: v.Verdict, Profile: v.Profile, AllowNoSandbox: v.AllowNoSandbox})
	type result struct {
		Attested bool   `json:"attested"`
		Reason   string `json:"reason,omitempty"`
		*nomarmy.Attestation
	}
	if errors.Is(err, nomarmy.ErrNotAttested) {
		return errors.Join(tell(c, result{Reason: err.Error()}, err.Error()), exitBlocked)
	} else if err != nil {
		return err
	}
	return tell(c, result{Attested: true, Attestation: said}, fmt.Sprintf(
		"attested: tree %.10s since %.10s is %s\nverification %s (profile %s; sandbox: %s), revert check %s\nsigned %s by nomarmy %s",
		said.Tree, said.Base, said.Verdict, said.Verification, said.Verify.Profile, said.Sandbox, said.Regression,
		said.Time.Format("2006-01-02 15:04 MST"), said.Verifier))
}
