package verify

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox/egress"
)

// Access is the operator's grant of real hosts. It must never come from a change.
type Access struct {
	// Allow lists exact host:port pairs.
	Allow []string
	// Credentials are variables with their values.
	Credentials map[string]string
	// KeepOutput keeps what commands print, redacted. Otherwise credentials have it withheld.
	KeepOutput bool
	// Resolve and Dial are those of [egress.Options].
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

const (
	auditFile = "network.log"
	withheld  = "[withheld, since credentials are in use; verification_network.keep_output keeps it, redacted]"
)

func (s Surroundings) credentialed() bool { return s.Access != nil && len(s.Access.Credentials) > 0 }
func (s Surroundings) withholds() bool    { return s.credentialed() && !s.Access.KeepOutput }

func (sc *runContext) openProxy(dir string) (closeLog func() error, err error) {
	access, name := sc.Access, filepath.Join(dir, auditFile)
	if dir == "" {
		return nil, fmt.Errorf("network access needs a folder for %s", auditFile)
	}
	var log *os.File
	if err = makeParent(name); err == nil {
		log, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("the proxy's audit log cannot be written: %w", err)
	}
	sc.redactor = egress.NewRedactor(slices.Collect(maps.Values(access.Credentials))...)
	sc.proxy = egress.New(egress.Options{Allow: access.Allow, Log: log, Redactor: sc.redactor, Resolve: access.Resolve, Dial: access.Dial})
	return log.Close, nil
}

func (sc *runContext) recordAccess(v *Verification, dir string) {
	names := slices.Sorted(maps.Keys(sc.Access.Credentials))
	v.ArtifactDir, v.Network = dir, Network{Reached: sc.proxy.Reached(), Allow: sc.Access.Allow, Credentials: names}
	note := "network access: the tests could reach " + strings.Join(sc.Access.Allow, ", ")
	if len(names) > 0 {
		note += ", with the credentials " + strings.Join(names, ", ")
	}
	v.Notes = append(v.Notes, note+"; the proxy's verdicts are in "+filepath.Join(dir, auditFile))
}

// scrub clears all that the tests had a say in. The proof has read it by now.
func (sc *runContext) scrub(e Evidence, findings []Finding) {
	if sc.withholds() {
		withhold(e, findings)
	}
	v := e.Verification
	texts := []*string{&v.Reason, &e.Regression.Reason}
	for _, list := range [][]string{v.Notes, e.Regression.Tests} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for i := range v.Failures {
		texts = append(texts, &v.Failures[i].Test, &v.Failures[i].Message)
	}
	for i := range findings {
		texts = append(texts, &findings[i].Message, &findings[i].Symbol)
	}
	remnants := sc.Access.remnants()
	for _, text := range texts {
		*text = remnants.Redact(sc.redactor.Redact(*text))
	}
}

// remnants finds a credential of which the general redaction has masked only a part.
func (a Access) remnants() *egress.Redactor {
	var masked []string
	for _, credential := range a.Credentials {
		if rest := secrets.Redact(credential); rest != credential {
			masked = append(masked, rest)
		}
	}
	return egress.NewRedactor(masked...)
}

// withhold also drops the names of tests, since a test can name itself after a credential in any disguise.
func withhold(e Evidence, findings []Finding) {
	v := e.Verification
	for i := range v.Commands {
		// The set-up ends before the sandbox has any credential.
		if v.Commands[i].Output != "" && !v.Commands[i].Setup {
			v.Commands[i].Output = withheld
		}
	}
	if v.Status == Fail {
		v.Reason = "the profile failed"
		if i := slices.IndexFunc(v.Commands, func(c CommandResult) bool { return c.Status == Fail }); i >= 0 {
			v.Reason = v.Commands[i].ending()
		}
	}
	e.Regression.Tests, v.Failures = nil, nil
	for i := range findings {
		switch f := &findings[i]; f.Kind {
		case KindMutantSurvived, KindRefactorTouchedTests: // These quote the tree alone.
		case KindVerificationFailed, KindVerificationNotRun:
			f.Message = v.Reason
		case KindProofMissing, KindProofWeak, KindUntested, KindRevertPassed:
			f.Message = e.Regression.Reason
		default:
			f.Message, f.Symbol = withheld, ""
		}
	}
}
