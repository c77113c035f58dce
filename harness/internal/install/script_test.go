package install

import (
	"os/exec"
	"testing"
)

func TestAPackedFolderComesBackWholeOrNotAtAll(t *testing.T) {
	pack, unpack := Pack("kept", "a"), Unpack("kept", "b")
	cmd := exec.CommandContext(t.Context(), "sh", "-exc", `export NOMARMY_CACHE=$PWD/cache
if `+unpack+`; then exit 1; fi
mkdir a; seq 9999 >a/file; chmod +x a/file; ln -s file a/link
`+pack+unpack+`
cmp a/file b/link; test -x b/file; test -L b/link
truncate -s 9000 cache/kept/piece-aa
if `+unpack+`; then exit 1; fi
test ! -e b
rm -r a
`+pack+`test ! -e cache/kept`)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
