package firstboot

import (
	"io/fs"
	"regexp"
)

const (
	maxHostKeys = 6
	// maxHostKeyBytes has room for the largest RSA key, of 16384 bits.
	maxHostKeyBytes = 2800
)

// publicKey leaves out the comment, which may hold anything.
var publicKey = regexp.MustCompile(`^(?:ssh|ecdsa|sk)-[\w.@-]+ AAAA[A-Za-z0-9+/]+=*`)

// HostKeys returns the machine's public SSH host keys, in the order of their files.
func HostKeys(root fs.FS) (keys []string) {
	names, _ := fs.Glob(root, "etc/ssh/ssh_host_*_key.pub")
	for _, name := range names {
		if key := publicKey.FindString(read(root, name)); key != "" && len(key) <= maxHostKeyBytes {
			keys = append(keys, key)
		}
	}
	return keys[:min(len(keys), maxHostKeys)]
}
