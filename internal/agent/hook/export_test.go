package hook

const (
	MaxReplyBytes    = maxReplyBytes
	MaxVariableBytes = maxVariableBytes
)

var TermGrace = &termGrace

var FindRunAs = findRunAs
