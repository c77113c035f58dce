// Package attestation signs a statement about a git tree, as in-toto v1 in a DSSE envelope.
package attestation

import (
	"bytes"
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://github.com/nomarmy/nomarmy/attestation/v1"
	treeDigest    = "gitTree"
)

// MaxBytes is the largest envelope that is read.
const MaxBytes = 4 << 20

type statement[P any] struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     P         `json:"predicate"`
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// Seal returns a signed envelope, on one line, that says predicate of tree.
func Seal[P any](ctx context.Context, signer crypto.Signer, tree string, predicate P) ([]byte, error) {
	payload, err := json.Marshal(statement[P]{statementType, []subject{{"tree", map[string]string{treeDigest: tree}}}, predicateType, predicate})
	if err != nil {
		return nil, err
	}
	sealer, err := dsse.NewEnvelopeSigner(key{signer.Public(), signer})
	if err != nil {
		return nil, err
	}
	envelope, err := sealer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(envelope)
	return append(data, '\n'), err
}

// Open returns what an envelope says, and of which tree, if public signed it.
// The statement is not parsed before that is known.
func Open[P any](ctx context.Context, public crypto.PublicKey, data []byte) (tree string, predicate P, _ error) {
	var envelope dsse.Envelope
	if len(data) > MaxBytes {
		return "", predicate, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), &envelope); err != nil || envelope.PayloadType != payloadType {
		return "", predicate, errors.New("it is no DSSE envelope with an in-toto statement")
	}
	if len(envelope.Signatures) > 16 {
		return "", predicate, errors.New("it has more than 16 signatures")
	}
	for i := range envelope.Signatures {
		// The key's name is an unsigned hint, which other signers spell in other ways.
		envelope.Signatures[i].KeyID = ""
	}
	verifier, err := dsse.NewEnvelopeVerifier(key{public: public})
	if err != nil {
		return "", predicate, err
	}
	_, payload, err := verifier.VerifyAndDecode(ctx, &envelope)
	if err != nil {
		return "", predicate, errors.New("this key did not sign it, or it was edited since")
	}
	var s statement[P]
	if err := json.Unmarshal(payload, &s); err != nil || s.Type != statementType || s.PredicateType != predicateType || len(s.Subject) != 1 {
		return "", predicate, errors.New("it is signed, but is no statement of the type " + predicateType)
	}
	return s.Subject[0].Digest[treeDigest], s.Predicate, nil
}
