package verify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox/egress"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

// Surroundings are what a profile's commands can talk to. Each run gets fresh services.
type Surroundings struct {
	// Services start after the first Wiring commands of [Plan.Setup], so that the
	// rest of the set-up can use them. Application starts after all of it.
	Services    []services.Service
	Wiring      int
	Application *services.Service
	// Env is for the application and the profile's commands.
	Env map[string]string
	// Access, if set, lets those two, and nothing else, reach real hosts.
	Access *Access
	// Retention says what is left in [Plan.ArtifactDir] of the run on the change.
	// With Debug, its choice for debugging holds however the run ends.
	Retention config.Retention
	Debug     bool
}

// A runContext is the surroundings of one verification, which all its runs share.
type runContext struct {
	Surroundings
	proxy    *egress.Proxy
	redactor *egress.Redactor
	masker   *Masker
	// runs numbers the logs.
	runs atomic.Int32
	// notes come from the run on the change alone.
	notes []string
}

// Run runs the plan's profile on the change, and where that passes, checks that
// the tests catch the change. A fault of the sandbox is evidence that was not
// gathered, never a pass. The only error is the context's.
func Run(ctx context.Context, change *Change, plan Plan) (Evidence, []Finding, error) {
	masker := NewMasker(change)
	evidence, findings, err := runSurrounded(ctx, change, plan, masker)
	masker.MaskAll(&evidence)
	masker.maskFindings(findings)
	return evidence, findings, err
}

func runSurrounded(ctx context.Context, change *Change, plan Plan, masker *Masker) (Evidence, []Finding, error) {
	if plan.Obstacle != nil {
		evidence, findings := skipRuns(ctx, change, plan, plan.Obstacle)
		return evidence, findings, ctx.Err()
	}
	s := plan.Surroundings
	sc := &runContext{Surroundings: s, masker: masker}
	plan.runContext = sc
	plan.Spec.Hosts = slices.Concat(plan.Spec.Hosts, services.Hosts(s.all()))
	if s.networked() {
		// The base's results depend on more than its tree, and their names may hold a credential.
		plan.CacheDir = ""
	}
	closeLog := func() error { return nil }
	if s.Access != nil {
		plan.Parallel = 1 // The runs share the outside service.
		var err error
		if closeLog, err = sc.openProxy(plan.ArtifactDir); err != nil {
			evidence, findings := skipRuns(ctx, change, plan, err)
			return evidence, findings, ctx.Err()
		}
	}
	evidence, findings, err := runChosen(ctx, change, plan)
	v := evidence.Verification
	v.Notes = append(v.Notes, sc.notes...)
	if s.Access == nil {
		return evidence, findings, err
	}
	if fault := cmp.Or(sc.proxy.Err(), closeLog()); fault != nil {
		v.Status, v.Reason = NotRun, fault.Error()
		evidence, findings = plan.conclude(ctx, change, v)
	}
	sc.recordAccess(v, plan.ArtifactDir)
	sc.scrub(evidence, findings)
	return evidence, findings, err
}

func (s Surroundings) all() []services.Service {
	if s.Application == nil {
		return s.Services
	}
	return append(slices.Clip(s.Services), *s.Application)
}

func (s Surroundings) networked() bool { return len(s.all()) > 0 || s.Access != nil }

// commandEnv must never go into a Spec, whose variables the warm-up sees and may cache.
func (s Surroundings) commandEnv() map[string]string {
	if s.Access == nil {
		return s.Env
	}
	return overlay(s.Env, s.Access.Credentials, egress.Env(services.Hosts(s.all())))
}

// overlay joins sets of variables, the later over the earlier.
func overlay(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

var errNoNetwork = errors.New("services and verification_network need a private network, which this sandbox lacks: use --sandbox local or container")
