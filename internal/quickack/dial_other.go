//go:build !linux

package quickack

// Wrap returns dial as it is, since the socket option is Linux's.
func Wrap(dial DialFunc) DialFunc { return dial }
