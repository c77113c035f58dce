package job_test

import (
	"fmt"

	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// A commit that needs a person waits for a decision on its very tree.
func ExampleRecord_Gate() {
	record := job.Record{
		Report: verify.Report{Verdict: verify.VerdictHuman, Tree: "4b825dc"},
		State:  job.Finished, Commit: "9fceb02",
	}
	fmt.Println(record.Gate())

	record.Acknowledgements = []job.Acknowledgement{{Decision: job.Accepted, Tree: "another"}}
	fmt.Println(record.Gate())

	record.Acknowledgements[0].Tree = record.Tree
	fmt.Println(record.Gate(), record.MayIntegrate("4b825dc"))

	record.Stakes = job.StakesHigh
	fmt.Println(record.Gate(), record.MayIntegrate("4b825dc"))
	// Output:
	// awaits-person
	// awaits-person
	// open true
	// awaits-review false
}
