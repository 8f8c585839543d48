package wire

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/base64"
	"errors"
	"fmt"
)

// OutputSealedFile is the output that answers a FileRead.
const OutputSealedFile = "sealed_file"

// Seal encrypts a file's content for whoever made the request, and returns the value of OutputSealedFile.
func (r FileRead) Seal(content []byte) (string, error) {
	key, err := parsePublicKey(r.PublicKey)
	if err != nil {
		return "", fmt.Errorf("reading the request's key: %w", err)
	}
	sealed, err := hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), r.sealInfo(), content)
	return base64.StdEncoding.EncodeToString(sealed), err
}

// Open returns the content that Seal was given for this very request.
func (r FileRead) Open(privateKey *ecdh.PrivateKey, output string) ([]byte, error) {
	key, err := hpke.NewDHKEMPrivateKey(privateKey)
	if err != nil {
		return nil, err
	}
	content, err := base64.StdEncoding.DecodeString(output)
	if err == nil {
		content, err = hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), r.sealInfo(), content)
	}
	if err != nil {
		return nil, errors.New("the answer is damaged, or is for another request")
	}
	return content, nil
}

// sealInfo ties an answer to its path. The key, which serves one request, ties it to the rest.
func (r FileRead) sealInfo() []byte { return []byte("heat-agent file 1\n" + r.Path) }
