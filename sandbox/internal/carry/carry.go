// Package carry decides which earlier caches a build or a warm-up starts from.
//
// Every build keeps what it left under its own key. Others find it only through
// a mark, which is set once the recipe is known to be trusted. So a change's
// dependencies, whose code can write anything into a cache, never feed another
// change, and serve without a second build once they have become the base's.
package carry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// MaxBytes is the size past which a cache starts afresh, since nothing else removes what is obsolete from it.
const MaxBytes = 4 << 30

// UnusedAge is the least age that carried files are given. Go dates anew those
// that it uses, so the others can be told apart and dropped.
const UnusedAge = 48 * time.Hour

// Date returns the date for carried files, given that of the oldest source.
func Date(sources ...time.Time) time.Time {
	return slices.MinFunc(append(sources, time.Now().Add(-UnusedAge)), time.Time.Compare).Add(-time.Minute)
}

func name(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Downloads are what the steps of one repository's recipes leave in CacheDir.
type Downloads struct {
	Store  *store.Store
	Recipe sandbox.Recipe
}

// Carried is false where downloads neither come from nor go to another build.
func (d Downloads) Carried() bool {
	credentialed := slices.ContainsFunc(d.Recipe.Steps, func(step sandbox.Step) bool { return len(step.Secrets) > 0 })
	return d.Recipe.Repository != "" && len(d.Recipe.Steps) > 0 && !credentialed
}

func (d Downloads) mark() string { return name("downloads", d.Recipe.Repository) }

func (d Downloads) entry(environment string) string { return name(d.Recipe.Repository, environment) }

// Seed returns the environment's key and, if it has to be built, the downloads to start from, or nil.
// Repositories share an environment under the key shared, unless it was built from one's own downloads.
func (d Downloads) Seed(shared string, built func(key string) bool) (key string, seed *store.Entry) {
	own := d.entry(shared)
	if !d.Carried() || built(shared) {
		return shared, nil
	}
	if built(own) {
		return own, nil
	}
	seed = d.Store.Open(store.Downloads, d.Store.Marked(d.mark()))
	if seed == nil {
		return shared, nil
	}
	if seed.Bytes > MaxBytes {
		seed.Release()
		return shared, nil
	}
	return own, seed
}

// Keep has fill save what an environment's build left.
func (d Downloads) Keep(ctx context.Context, environment string, fill func(dir string) error) error {
	if !d.Carried() {
		return nil
	}
	entry, err := d.Store.Get(ctx, store.Downloads, d.entry(environment), func(dir string) (time.Duration, error) { return 0, fill(dir) })
	if err == nil {
		entry.Release()
	}
	return err
}

// Share lets later builds start from an environment's downloads, if its recipe is trusted.
func (d Downloads) Share(environment string) {
	key, earlier := d.entry(environment), d.Store.Marked(d.mark())
	if d.Recipe.Trusted && key != earlier && d.Store.Has(store.Downloads, key) {
		d.Store.Mark(d.mark(), key)
		d.Store.Drop(store.Downloads, earlier)
	}
}

// A Lineage is the warm-ups that those of one environment may start from.
type Lineage struct {
	Store  *store.Store
	Recipe sandbox.Recipe
	// Environment identifies one build of the recipe.
	Environment string
}

func (l Lineage) marks() (own, trusted string) {
	return name("warm", l.Environment), name("trusted warm", l.Recipe.Repository)
}

// Seeds lists the keys of earlier warm-ups, the best first. Any may be gone.
func (l Lineage) Seeds() []string {
	own, trusted := l.marks()
	return slices.DeleteFunc([]string{l.Store.Marked(own), l.Store.Marked(trusted)}, func(key string) bool { return key == "" })
}

// Share offers the warm-up that spec asked for to later ones, unless a change chose its commands.
func (l Lineage) Share(key string, spec sandbox.Spec) {
	if spec.UntrustedWarm {
		return
	}
	own, trusted := l.marks()
	l.Store.Mark(own, key)
	if l.Recipe.Trusted && l.Recipe.Repository != "" {
		l.Store.Mark(trusted, key)
	}
}

// How long an environment with a failed step serves. The cause may have been the network.
const (
	retryAfter         = 10 * time.Minute
	retryOptionalAfter = 24 * time.Hour
)

// Life says how long an environment with these failures serves. Zero is for good.
func Life(steps []sandbox.Step, failures []sandbox.StepFailure) time.Duration {
	var life time.Duration
	for _, failure := range failures {
		if !slices.ContainsFunc(steps, func(step sandbox.Step) bool { return step.Optional && step.Name == failure.Step }) {
			return retryAfter
		}
		life = retryOptionalAfter
	}
	return life
}
