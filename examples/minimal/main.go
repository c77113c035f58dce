// Minimal verifies the working tree against the default branch.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
)

func main() {
	ctx := context.Background()
	repo, err := nomarmy.Open(ctx, ".", nomarmy.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := repo.Verify(ctx, nomarmy.Target{}, verify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Regression.Status)
}
