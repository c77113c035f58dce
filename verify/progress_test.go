package verify

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLastStepToldIsOneThatGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s steps
		var told []string
		begin := func(step string) func() { return s.begin(step, func(step string) { told = append(told, step) }) }
		endRevert, endBase := begin("revert"), begin("base")
		endBase()
		time.Sleep(time.Minute)
		endHollow := begin("hollow")
		endHollow()
		endRevert()
		time.Sleep(time.Minute)
		s.Lock()
		defer s.Unlock()
		if got, want := strings.Join(told, " "), "revert base revert hollow"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
