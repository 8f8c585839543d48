package hook

import (
	"encoding/json"
	"syscall"
)

// RebootCode is the exit code by which a job asks for a reboot, and to be run again after it.
const RebootCode = 194

// The codes that a shell would give.
const (
	codeFailed    = 1
	codeCannotRun = 126
	// CodeNotFound is for a program that the node lacks.
	CodeNotFound   = 127
	codeSignalBase = 128
)

// Exit is how a job ended.
type Exit struct {
	// Code is 0 for success.
	Code    int
	Outputs map[string]json.RawMessage
	// Reason explains a failure where the code does not.
	Reason string
	// OutputOpen means that a child still held a stream after the Command's OutputWait. What it prints later is lost.
	OutputOpen bool
}

// Stopped is the exit of a job whose context ended while no process was running.
var Stopped = Exit{Code: codeSignalBase + int(syscall.SIGTERM)}

// Failed is the exit of a job that an error has ended.
func Failed(err error) Exit {
	return Exit{Code: codeFailed, Reason: err.Error()}
}

// Failing returns the exit with one more reason to have failed.
func (e Exit) Failing(reason string) Exit {
	if e.Code == 0 {
		e.Code = codeFailed
	}
	if e.Reason != "" {
		e.Reason += "\n"
	}
	e.Reason += reason
	return e
}
