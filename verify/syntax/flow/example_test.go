package flow_test

import (
	"context"
	"fmt"

	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

func Example() {
	file, err := syntax.Parse(context.Background(), syntax.Python, []byte(`
def test_total():
    try:
        assert total([1, 2]) == 3
    except AssertionError:
        print("off by a little")
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	test := file.Tests[0].Node
	graph := flow.New(test, flow.Options{})
	for n := range test.Walk() {
		if n.Is(syntax.Assert) {
			fmt.Println("always runs:", graph.AlwaysRuns(n))
			fmt.Println("can fail the test:", graph.FailureEscapes(n))
		}
	}
	// Output:
	// always runs: true
	// can fail the test: false
}
