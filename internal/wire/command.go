package wire

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// A command is a one-off that does not wait its turn, and that lasts only while its caller is there.
//
//  1. The run's Extras have a CommandOffer. An agent answers with a CommandReport that names a new key of its own.
//  2. The caller's CommandReply gives the order to the first such key, sealed. No other can open it, so a command runs
//     at most once without the machine's journal, and so also where the disk is full.
//  3. Each report holds the output that no reply has confirmed. The command is held up while there is too much of that.
//  4. The Result has the rest of the output.

const (
	// InputReplyURL answers a GET with a CommandReply, or with 404 before the first one.
	InputReplyURL = "deploy_reply_url"
	// OutputCommand is the output of a Result that holds a sealed CommandOutput. A command that was refused has none.
	OutputCommand = "command_output"
	// OutputLeftOpen is an output that a Result has if a child of the command still held one of its streams.
	OutputLeftOpen = "command_left_open"

	// MaxCommands is how many commands a machine runs at a time.
	MaxCommands = 8
	// MaxArgsBytes limits a command's arguments together, each with its NUL. It is Linux's limit on one of them.
	MaxArgsBytes = 128 << 10
	// MaxReplyBytes has room for those arguments, however short each is, in JSON and twice in base64.
	MaxReplyBytes = 1 << 20
	// MaxReportFrames and MaxResultFrames keep output within a Progress and a Result, once it is in base64.
	MaxReportFrames = 1 << 20
	MaxResultFrames = 512 << 10
	// ConfirmBytes of output are confirmed at once, and the agent waits for that. Less is confirmed with the next beat.
	ConfirmBytes = 64 << 10
)

// CommandOffer asks a machine to take a command.
type CommandOffer struct {
	// PublicKey is the key to seal the output to.
	PublicKey string `json:"public_key"`
	// PatienceMillis is how long each side goes on without a word from the other.
	PatienceMillis int64 `json:"patience_ms"`
}

// Patience is PatienceMillis as a duration.
func (o CommandOffer) Patience() time.Duration {
	return time.Duration(o.PatienceMillis) * time.Millisecond
}

// BeatInterval is how often each side writes although it has nothing new to say.
func (o CommandOffer) BeatInterval() time.Duration { return o.Patience() / 12 }

// IsCommand reports whether a run is a command.
func (c Config) IsCommand() bool { return c.Delivery.OneOff && c.Extras().Command != CommandOffer{} }

// Taker is an agent's process that has answered an offer.
type Taker struct {
	// PublicKey is the key to seal the order to.
	PublicKey string `json:"public_key"`
	// Machine tells an agent that has started again from that of another machine behind the same node.
	Machine string `json:"machine"`
}

// CommandReport is the agent's side of the exchange, in a Progress.
type CommandReport struct {
	Taker Taker `json:"taker"`
	// Beat grows with each report.
	Beat int64 `json:"beat"`
	// Output is a sealed CommandOutput, if there is any.
	Output string `json:"output,omitempty"`
}

// CommandReply is the caller's side.
type CommandReply struct {
	Taker Taker `json:"taker"`
	// Beat grows with each reply.
	Beat int64 `json:"beat"`
	// Order is a sealed CommandOrder.
	Order string `json:"order"`
	// Received counts the bytes of frames that the caller has.
	Received int64 `json:"received"`
}

// CommandOrder is what to run.
type CommandOrder struct {
	// Args are bytes, since JSON would change what is not UTF-8. The first is the program.
	Args [][]byte `json:"args"`
	// User is empty for the agent's own.
	User          string `json:"user,omitempty"`
	TimeoutMillis int64  `json:"timeout_ms"`
}

// ProgramName returns as much of a command's first argument as may be stored unsealed. People also put a whole command
// line there, or a variable's value, so that is only a first word that assigns nothing.
func ProgramName(program string) string {
	name := strings.TrimSpace(program)
	end := strings.IndexAny(name, " \t\r\n;|&<>()'\"`$")
	if end >= 0 {
		name = name[:end]
	}
	if strings.Contains(name, "=") {
		return ""
	}
	return name
}

const (
	orderInfo  = "heat-agent command 1"
	outputInfo = "heat-agent command output 1\n"
)

var errSealedDamaged = errors.New("it is damaged, or is for another command")

// Seal returns the Order of a CommandReply.
func (o CommandOrder) Seal(to Taker) (string, error) {
	return sealBytes(to.PublicKey, orderInfo, Encode(o))
}

// OpenOrder undoes CommandOrder.Seal.
func OpenOrder(key *ecdh.PrivateKey, sealed string) (order CommandOrder, err error) {
	plain, err := openBytes(key, orderInfo, sealed)
	if err != nil {
		return order, err
	}
	if json.Unmarshal(plain, &order) != nil || len(order.Args) == 0 {
		return order, errSealedDamaged
	}
	return order, nil
}

// CommandOutput is a stretch of what a command has printed.
type CommandOutput struct {
	// Start counts the bytes of all earlier frames.
	Start int64
	// Printed counts all that the command has written so far, so that the caller can tell what never reached it.
	Printed int64
	Frames  []byte
}

// Seal encrypts the output for whoever made the offer.
func (o CommandOutput) Seal(offer CommandOffer, from Taker) (string, error) {
	plain := binary.BigEndian.AppendUint64(nil, uint64(o.Start))
	plain = binary.BigEndian.AppendUint64(plain, uint64(o.Printed))
	return sealBytes(offer.PublicKey, outputInfo+from.PublicKey, append(plain, o.Frames...))
}

// OpenOutput undoes CommandOutput.Seal.
func OpenOutput(key *ecdh.PrivateKey, from Taker, sealed string) (CommandOutput, error) {
	plain, err := openBytes(key, outputInfo+from.PublicKey, sealed)
	if err != nil || len(plain) < 16 {
		return CommandOutput{}, errSealedDamaged
	}
	return CommandOutput{Start: int64(binary.BigEndian.Uint64(plain)), Printed: int64(binary.BigEndian.Uint64(plain[8:])), Frames: plain[16:]}, nil
}

// Stream is the number of a file descriptor.
type Stream byte

// A command's two streams.
const (
	Stdout Stream = 1
	Stderr Stream = 2
)

const (
	// A frame is a Stream, a length in two bytes, and that much data.
	frameHeaderBytes = 3
	// MaxFrameData limits the data of one frame.
	MaxFrameData = 1<<16 - 1
)

// AppendFrame takes at most MaxFrameData bytes.
func AppendFrame(frames []byte, stream Stream, data []byte) []byte {
	frames = append(frames, byte(stream))
	frames = binary.BigEndian.AppendUint16(frames, uint16(len(data)))
	return append(frames, data...)
}

// CutFrame takes the first frame off. ok is false unless there is a whole one.
func CutFrame(frames []byte) (stream Stream, data, rest []byte, ok bool) {
	if len(frames) < frameHeaderBytes {
		return 0, nil, frames, false
	}
	stream = Stream(frames[0])
	end := frameHeaderBytes + int(binary.BigEndian.Uint16(frames[1:]))
	if end > len(frames) || (stream != Stdout && stream != Stderr) {
		return 0, nil, frames, false
	}
	return stream, frames[frameHeaderBytes:end], frames[end:], true
}

func sealBytes(publicKey, info string, plain []byte) (string, error) {
	key, err := parsePublicKey(publicKey)
	if err != nil {
		return "", err
	}
	sealed, err := hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(info), plain)
	return base64.StdEncoding.EncodeToString(sealed), err
}

func openBytes(privateKey *ecdh.PrivateKey, info, text string) ([]byte, error) {
	key, err := hpke.NewDHKEMPrivateKey(privateKey)
	if err != nil {
		return nil, err
	}
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, errSealedDamaged
	}
	plain, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(info), sealed)
	if err != nil {
		return nil, errSealedDamaged
	}
	return plain, nil
}
