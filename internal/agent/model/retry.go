package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Fault is a failure of the server or of the way to it.
type Fault struct {
	// Status is the HTTP status, if it was not 200.
	Status  int
	Message string
	// Passing is true where another attempt may succeed.
	Passing bool
	after   time.Duration
	code    string
}

func (f *Fault) Error() string { return f.Message }

// TooLong reports whether the request did not fit the model's context. Servers say that only in words.
func (f *Fault) TooLong() bool {
	phrases := []string{"prompt is too long", "context length", "context window", "context size", "context limit", "maximum prompt length"}
	says := func(phrase string) bool { return strings.Contains(strings.ToLower(f.Message), phrase) }
	return f.Status == http.StatusRequestEntityTooLarge || f.code == "context_length_exceeded" || !f.Passing && slices.ContainsFunc(phrases, says)
}

// wireError is how all protocols report a failure, in a body or within a stream.
type wireError struct {
	Type, Message string
	// Code is a word for OpenAI, and a number for some others.
	Code    any
	Details struct {
		Code string `json:"error_code"`
	}
}

func (e *wireError) code() string {
	word, _ := e.Code.(string)
	return cmp.Or(e.Details.Code, word, e.Type)
}

// outOfMoney tells a spending limit, which waiting does not lift, from a rate limit.
func (e *wireError) outOfMoney() bool {
	return e.Type == "insufficient_quota" || e.code() == "insufficient_quota" || strings.HasSuffix(e.code(), "spend_limit_reached")
}

func (e *wireError) fault() *Fault {
	lasting := e.Type == "invalid_request_error" || slices.Contains([]string{"context_length_exceeded", "invalid_prompt"}, e.code())
	return &Fault{Message: "the model's server failed: " + e.Message, Passing: !lasting && !e.outOfMoney(), code: e.code()}
}

// Retry makes up to attempts attempts while they end in a passing [Fault]. It
// waits as long as the server asks, or else twice as long each time.
func Retry(ctx context.Context, attempts int, attempt func() error) error {
	for n, pause := 1, 250*time.Millisecond; ; n, pause = n+1, pause*2 {
		err := attempt()
		fault, ok := errors.AsType[*Fault](err)
		if !ok || !fault.Passing {
			return err
		}
		if n == attempts {
			return fmt.Errorf("after %d attempts: %w", n, err)
		}
		wait := fault.after
		if wait <= 0 {
			wait = pause + rand.N(pause/4)
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return fmt.Errorf("no time is left to wait %s: %w", wait.Round(time.Millisecond), err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

func retryAfter(header http.Header) time.Duration {
	const day = 24 * time.Hour
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms*float64(time.Millisecond), float64(day)))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds*float64(time.Second), float64(day)))
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(time.Until(date), day)
	}
	return 0
}
