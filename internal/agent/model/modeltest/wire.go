package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// halves splits text as a stream would.
func halves(text string) [2][]byte {
	runes := []rune(text)
	return [2][]byte{quote(string(runes[:len(runes)/2])), quote(string(runes[len(runes)/2:]))}
}

func (t Turn) stop(plain, calls, length string) string {
	switch {
	case t.OutOfTokens:
		return length
	case t.Calls != nil:
		return calls
	}
	return plain
}

// A protocol is one request, decoded.
type protocol interface {
	check(header http.Header) error
	// answer gives the events of the nth reply.
	answer(t Turn, n int) (content, ending []string)
}

// accept refuses an unknown field, as the vendors do.
func accept(r *http.Request, body []byte) (protocol, error) {
	request, known := map[string]protocol{"/v1/messages": &messages{}, "/v1/responses": &responses{}, "/v1/chat/completions": &chat{}}[r.URL.Path]
	if !known {
		return nil, fmt.Errorf("%s is no endpoint", r.URL.Path)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil {
		return nil, err
	}
	return request, request.check(r.Header)
}

// pairing wants each call answered, in order, before the model goes on.
type pairing struct {
	calls, results []string
	faults         []error
}

func (p *pairing) require(holds bool, fault string) {
	if !holds {
		p.faults = append(p.faults, errors.New(fault))
	}
}

func (p *pairing) settled() error {
	p.require(slices.Equal(p.calls, p.results), fmt.Sprintf("the calls %v have the results %v", p.calls, p.results))
	return errors.Join(p.faults...)
}
