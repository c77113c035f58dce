package detector_test

import (
	"io/fs"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/verify"
)

func TestAFileThatStopsLookingLikeSourceHidesNothing(t *testing.T) {
	const guarded = "<?php\nfunction purge($user) {\n  if (!$user->isAdmin()) { abort(403); }\n  Post::truncate();\n}\n"
	for name, now := range map[string]*verify.Version{
		"a false byte-order mark": verify.NewVersion("a.php", 0o644, []byte("\xff\xfe<?php\nfunction purge($user) {\n  Post::truncate();\n}\n")),
		"a symbolic link":         verify.NewVersion("a.php", fs.ModeSymlink, []byte("legacy/a.php")),
	} {
		files, err := verify.ComparePairs(t.Context(), []verify.Pair{{Old: verify.NewVersion("a.php", 0o644, []byte(guarded)), New: now}})
		if err != nil {
			t.Fatal(err)
		}
		found, err := detector.Detect(t.Context(), &verify.Change{Files: files, Contract: &config.Contract{}})
		if err != nil || len(found) != 1 || found[0].Level != verify.Review {
			t.Errorf("%s: got %+v, %v", name, found, err)
		}
	}
}
