package checktest_test

import (
	"context"
	"fmt"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

// In a test, checktest.Run(t, "testdata/*.txt", check) does this for every case of the files.
func ExampleFaults() {
	noDeletions := verify.Check{Name: "deleted", Run: func(_ context.Context, change *verify.Change) (findings []verify.Finding, _ error) {
		for _, file := range change.Files {
			if file.Status == verify.Deleted {
				findings = append(findings, verify.Finding{Kind: "deleted", Level: verify.Review, Path: file.Path})
			}
		}
		return findings, nil
	}}
	const files = "delete: a.txt\n-- base/a.txt --\none\n"
	for _, text := range []string{"want: deleted a.txt\n" + files, files} {
		faults, err := checktest.Faults(context.Background(), text, noDeletions)
		fmt.Println(len(faults), err)
	}
	// Output:
	// 0 <nil>
	// 1 <nil>
}
