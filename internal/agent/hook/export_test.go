package hook

const (
	MaxReplyBytes    = maxReplyBytes
	MaxVariableBytes = maxVariableBytes
)

var TermGrace = &termGrace

var FindRunAs = findRunAs

// OutputWait lets a test shorten the wait for a command's children.
var OutputWait = &outputWait
