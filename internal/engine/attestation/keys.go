package attestation

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/crypto/ssh"
)

var errKeyType = errors.New("the key has to be Ed25519 or ECDSA P-256: `openssl genpkey -algorithm ed25519` makes one")

// ParsePrivateKey reads a key in PEM, as OpenSSL or ssh-keygen writes it.
func ParsePrivateKey(data []byte) (crypto.Signer, error) {
	block := keyBlock(data)
	if block == nil || block.Type == "PUBLIC KEY" {
		return nil, errors.New("it holds no private key in PEM")
	}
	parsed, err := ssh.ParseRawPrivateKey(pem.EncodeToMemory(block))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked || block.Type == "ENCRYPTED PRIVATE KEY" {
		return nil, errors.New("the key has a passphrase, which nomarmy cannot ask for")
	} else if err != nil {
		return nil, err
	}
	signer, ok := parsed.(crypto.Signer)
	if !ok {
		return nil, errKeyType
	}
	return signer, Supported(signer.Public())
}

// ParsePublicKey reads a key in PEM, or a line as in an SSH .pub file.
func ParsePublicKey(data []byte) (crypto.PublicKey, error) {
	var public crypto.PublicKey
	if block := keyBlock(data); block != nil && block.Type != "PUBLIC KEY" {
		return nil, fmt.Errorf("it holds a %q, not a public key: `openssl pkey -pubout` or `ssh-keygen -y` gives that", block.Type)
	} else if block != nil {
		var err error
		if public, err = x509.ParsePKIXPublicKey(block.Bytes); err != nil {
			return nil, err
		}
	} else if line, _, _, _, err := ssh.ParseAuthorizedKey(bytes.TrimPrefix(data, byteOrderMark)); err != nil {
		return nil, errors.New("it holds no public key, in PEM or in SSH's form")
	} else if line, ok := line.(ssh.CryptoPublicKey); ok {
		public = line.CryptoPublicKey()
	}
	return public, Supported(public)
}

var byteOrderMark = []byte("\ufeff")

// keyBlock passes over the parameters that openssl ecparam puts first.
func keyBlock(data []byte) *pem.Block {
	block, rest := pem.Decode(bytes.TrimPrefix(data, byteOrderMark))
	if block != nil && block.Type == "EC PARAMETERS" {
		block, _ = pem.Decode(rest)
	}
	return block
}

// Supported says why a key cannot be used, if it cannot.
func Supported(public crypto.PublicKey) error {
	switch public := public.(type) {
	case ed25519.PublicKey:
		if len(public) == ed25519.PublicKeySize {
			return nil
		}
	case *ecdsa.PublicKey:
		if public.Curve == elliptic.P256() {
			return nil
		}
	}
	return errKeyType
}

// A key signs or verifies for dsse. Only signing needs private.
type key struct {
	public  crypto.PublicKey
	private crypto.Signer
}

func (k key) Public() crypto.PublicKey { return k.public }

func (k key) KeyID() (string, error) { return dsse.SHA256KeyID(k.public) }

func (k key) Sign(_ context.Context, data []byte) ([]byte, error) {
	if _, pure := k.public.(ed25519.PublicKey); pure {
		return k.private.Sign(rand.Reader, data, crypto.Hash(0))
	}
	return crypto.SignMessage(k.private, rand.Reader, data, crypto.SHA256)
}

func (k key) Verify(_ context.Context, data, signature []byte) error {
	valid := false
	switch public := k.public.(type) {
	case ed25519.PublicKey:
		valid = ed25519.Verify(public, data, signature)
	case *ecdsa.PublicKey:
		digest := sha256.Sum256(data)
		valid = ecdsa.VerifyASN1(public, digest[:], signature)
	}
	if !valid {
		return errors.New("wrong signature")
	}
	return nil
}
