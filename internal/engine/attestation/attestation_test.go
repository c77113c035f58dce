package attestation_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/nomarmy/nomarmy/internal/engine/attestation"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var private = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func TestEnvelopeIsAsDSSEAndInTotoDefineIt(t *testing.T) {
	var envelope struct {
		PayloadType string
		Payload     []byte
		Signatures  []struct{ Sig []byte }
	}
	if err := json.Unmarshal(must(attestation.Seal(t.Context(), private, "ab12", 7)), &envelope); err != nil {
		t.Fatal(err)
	}
	want := `{"_type":"https://in-toto.io/Statement/v1","subject":[{"name":"tree","digest":{"gitTree":"ab12"}}],` +
		`"predicateType":"https://github.com/nomarmy/nomarmy/attestation/v1","predicate":7}`
	signed := fmt.Appendf(nil, "DSSEv1 28 application/vnd.in-toto+json %d %s", len(want), want)
	if string(envelope.Payload) != want || !ed25519.Verify(private.Public().(ed25519.PublicKey), signed, envelope.Signatures[0].Sig) {
		t.Errorf("%s: %s", envelope.PayloadType, envelope.Payload)
	}
}

func TestSSHKeys(t *testing.T) {
	saved := "\ufeff" + strings.ReplaceAll(string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, "")))), "\n", "\r\n")
	signer := must(attestation.ParsePrivateKey([]byte(saved)))
	public := must(attestation.ParsePublicKey(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(private.Public())))))
	if tree, n, err := attestation.Open[int](t.Context(), public, must(attestation.Seal(t.Context(), signer, "ab12", 7))); tree != "ab12" || n != 7 {
		t.Errorf("%q, %d, %v", tree, n, err)
	}
	for want, block := range map[string]*pem.Block{
		"passphrase": must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("word"))),
		"Ed25519":    must(ssh.MarshalPrivateKey(must(rsa.GenerateKey(rand.Reader, 1024)), "")),
	} {
		if _, err := attestation.ParsePrivateKey(pem.EncodeToMemory(block)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word on %s", err, want)
		}
	}
}
