package wire

import (
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A fetch is a FileRead whose answer comes in parts, each an object of its own. The receiver keeps a Window in the
// store, which the machine can only read, with URLs for the next few parts, which the machine can only write.
const (
	// MaxFetchBytes limits the file.
	MaxFetchBytes int64 = 2 << 30
	// PartBytes is the content of each part but the last.
	PartBytes = 2 << 20
	// MaxSealedPartBytes has room for a part's header and its seal.
	MaxSealedPartBytes = PartBytes + 1024
	// WindowParts is how many parts of a fetch the store holds at most.
	WindowParts = 8
	// MaxWindowBytes limits a Window.
	MaxWindowBytes = 256 << 10

	// FetchBeat is how often each end shows that it is there: the receiver in the Window, and the machine in its Progress.
	FetchBeat = 4 * time.Second
	// FetchPatience is the silence after which one end gives the other up.
	FetchPatience = 30 * time.Second
)

// Window says which parts of a fetch the machine may send.
type Window struct {
	// First counts the parts that have been received and removed.
	First int `json:"first"`
	// URLs take a PUT of part First, and of those that follow it.
	URLs []string `json:"urls"`
	// Beat differs in each write.
	Beat int `json:"beat"`
}

// Part is a piece of a fetched file.
type Part struct {
	FileSize int64
	// Digest is the SHA-256 of the file up to the end of this part, so that parts of two readings never pass for one file.
	Digest  [sha256.Size]byte
	Content []byte
}

const partHeaderBytes = 8 + sha256.Size

// PartsIn counts the parts of a file. An empty file has one.
func PartsIn(size int64) int { return int(max(1, (size+PartBytes-1)/PartBytes)) }

// PartLength returns how much of a file one of its parts holds.
func PartLength(size int64, index int) int { return int(min(PartBytes, size-int64(index)*PartBytes)) }

// SealPart encrypts a part for whoever made the request.
func (r FileRead) SealPart(index int, part Part) ([]byte, error) {
	key, err := parsePublicKey(r.PublicKey)
	if err != nil {
		return nil, fmt.Errorf("reading the request's key: %w", err)
	}
	size := binary.BigEndian.AppendUint64(nil, uint64(part.FileSize))
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), r.partInfo(index), slices.Concat(size, part.Digest[:], part.Content))
}

// OpenPart returns the part that SealPart was given for this very request and index, if it fits a file within the limit.
func (r FileRead) OpenPart(privateKey *ecdh.PrivateKey, index int, sealed []byte) (Part, error) {
	key, err := hpke.NewDHKEMPrivateKey(privateKey)
	if err != nil {
		return Part{}, err
	}
	plain, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), r.partInfo(index), sealed)
	if err != nil || len(plain) < partHeaderBytes {
		return Part{}, errors.New("a part of the file is damaged, or is for another request")
	}
	part := Part{FileSize: int64(binary.BigEndian.Uint64(plain)), Digest: [sha256.Size]byte(plain[8:]), Content: plain[partHeaderBytes:]}
	if part.FileSize < 0 || part.FileSize > MaxFetchBytes || len(part.Content) != PartLength(part.FileSize, index) {
		return Part{}, errors.New("a part of the file has the wrong size")
	}
	return part, nil
}

// partInfo ties a part to its place in the file.
func (r FileRead) partInfo(index int) []byte {
	return fmt.Appendf(nil, "heat-agent file part 1\n%d\n%s", index, r.Path)
}
