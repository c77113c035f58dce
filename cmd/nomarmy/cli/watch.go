package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
)

const watchPause = 250 * time.Millisecond

// poll calls look until it reports that it is done.
func poll(ctx context.Context, look func() (done bool, err error)) error {
	for {
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(watchPause):
		}
	}
}

// watchAll prints a job's row whenever it changes, until no job is active.
func watchAll(ctx context.Context, repo *nomarmy.Repo, asJSON bool) error {
	shown := map[string][]string{}
	return poll(ctx, func() (bool, error) {
		jobs, _ := repo.JobSummaries() // the list names the records that cannot be read
		done := true
		for _, summary := range slices.Backward(jobs) {
			done = done && !summary.State.Active()
			row := summaryRow(summary)
			if before, followed := shown[summary.ID]; slices.Equal(row, before) || !followed && !summary.State.Active() {
				continue
			}
			shown[summary.ID] = row
			if err := printLine(asJSON, summary, plain.Line(strings.Join(row, "  "))); err != nil {
				return false, err
			}
		}
		if len(shown) == 0 && !asJSON {
			fmt.Println("No job is active.")
		}
		return done, nil
	})
}

// printLine prints one line of a stream.
func printLine[T any](asJSON bool, value T, text string) error {
	if asJSON {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		text = plain.JSON(data)
	}
	_, err := fmt.Println(text)
	return err
}

// printTranscript prints a job's events, and with follow, each new one until the job has ended.
func printTranscript(ctx context.Context, repo *nomarmy.Repo, id string, follow, asJSON bool) error {
	printed := 0
	return poll(ctx, func() (bool, error) {
		record, unread := repo.Job(id)
		events, err := repo.JobTranscript(id)
		for ; err == nil && printed < len(events); printed++ {
			err = printLine(asJSON, events[printed], eventText(events[printed]))
		}
		return !follow || unread != nil || !record.State.Active(), err
	})
}

// eventText marks each line, so that a worker cannot print what looks like a verdict.
func eventText(e job.Event) string {
	heading := strings.TrimSpace(fmt.Sprintf("%s %s %s", e.Time.Local().Format(time.TimeOnly), e.Kind, plain.Line(e.Tool)))
	if e.Kind == job.EventStep {
		return heading + ": " + plain.Line(e.Text)
	}
	return strings.Join(append([]string{heading}, plain.Lines(strings.TrimRight(e.Text, "\n"))...), "\n  | ")
}
