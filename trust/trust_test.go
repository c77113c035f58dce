package trust_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

func TestCases(t *testing.T) { checktest.Run(t, "testdata/*.txt", trust.Checks()...) }

func TestCodeownersInOtherEncodings(t *testing.T) {
	for text, want := range map[string]string{
		"\xef\xbb\xbfa @a\r\n":                     "owned by @a",
		"\xff\xfea\x00 \x00@\x00a\x00\r\x00\n\x00": "owned by @a",
		"a\x00 \x00@\x00a\x00":                     "owned by @a",
		"caf\xe9 @a":                               "save the file as UTF-8",
	} {
		base := verify.FileSet{".nomarmy.yml": []byte("trust: {codeowners: true}"), "CODEOWNERS": []byte(text)}
		got := inspect(t, compare(t, base, verify.FileSet{"a": nil}))
		if len(got) != 1 || got[0].Level != verify.Human || !strings.Contains(got[0].Message, want) {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func FuzzParseScoutReport(f *testing.F) {
	f.Add(trust.ScoutBrief(nil))
	f.Fuzz(func(t *testing.T, report string) {
		entries, _ := trust.ParseScoutReport("answer", []byte(report))
		for _, e := range entries {
			if !fs.ValidPath(e.File) || e.Symbol == "" {
				t.Errorf("loaded %+v", e)
			}
		}
	})
}

func Example() {
	ctx := context.Background()
	before := verify.FileSet{
		trust.MapFile: []byte("- {symbol: refund, file: refunds.py, category: money, reason: pays out}"),
		"refunds.py":  []byte("from fees import fee\ndef refund(total): return total - fee()\n"),
		"fees.py":     []byte("def fee(): return 30\n"),
	}
	after := maps.Clone(before)
	after["fees.py"] = []byte("def fee(): return -30\n")

	change, err := verify.Compare(ctx, before, after)
	if err != nil {
		log.Fatal(err)
	}
	findings, err := verify.Inspect(ctx, change, trust.Checks()...)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f.Level, f.Path, f.Message)
	}
	// Output: review fees.py fee changes, within reach of refund in refunds.py (money: pays out)
}
