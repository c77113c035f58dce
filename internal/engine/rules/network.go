package rules

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy/config"
)

// A NetworkSnapshot is the policy as the local file had it when the repository
// was opened. It grants nothing itself, and is the most that a later reading can.
type NetworkSnapshot config.Network

// SnapshotNetwork reads the policy as it is now.
func (s Source) SnapshotNetwork() NetworkSnapshot {
	local, err := config.ReadLocal(cmp.Or(s.LocalFile, filepath.Join(s.Dir(), config.LocalFile)))
	if err != nil {
		return NetworkSnapshot{} // Each use reads the file again, and reports what is wrong with it.
	}
	return NetworkSnapshot(local.VerificationNetwork)
}

// Narrow returns what both the snapshot and now grant, and whether that is all of now.
func (s NetworkSnapshot) Narrow(now config.Network) (both config.Network, whole bool) {
	then := config.Network(s).Destinations()
	both = config.Network{Env: maps.Clone(now.Env), KeepOutput: now.KeepOutput && s.KeepOutput}
	both.Allow = slices.DeleteFunc(now.Destinations(), func(destination string) bool { return !slices.Contains(then, destination) })
	maps.DeleteFunc(both.Env, func(name, source string) bool { return s.Env[name] != source })
	return both, len(both.Allow) == len(now.Destinations()) && len(both.Env) == len(now.Env) && both.KeepOutput == now.KeepOutput
}
