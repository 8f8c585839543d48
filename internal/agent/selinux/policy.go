//go:build linux

package selinux

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// securityContext is an SELinux context, such as system_u:system_r:initrc_t:s0.
type securityContext string

// domain returns the context's type.
func (c securityContext) domain() string {
	parts := strings.Split(string(c), ":")
	if len(parts) < 3 {
		return ""
	}
	return parts[2]
}

// withDomain returns the context with another type. The context must have one.
func (c securityContext) withDomain(domain string) securityContext {
	parts := strings.Split(string(c), ":")
	parts[2] = domain
	return securityContext(strings.Join(parts, ":"))
}

func parseContext(data []byte) securityContext {
	return securityContext(strings.TrimRight(string(data), "\x00\n"))
}

// contextOfProcess takes a process id or "self". It returns nothing without SELinux.
func contextOfProcess(process string) securityContext {
	data, _ := os.ReadFile(filepath.Join("/proc", process, "attr/current"))
	return parseContext(data)
}

func contextOfFile(name string) (securityContext, error) {
	label := make([]byte, 4096)
	length, err := unix.Getxattr(name, "security.selinux", label)
	if err != nil {
		return "", fmt.Errorf("reading the label of %s: %w", name, err)
	}
	return parseContext(label[:length]), nil
}

// access is one thing that a policy may allow.
type access struct {
	source, target    securityContext
	class, permission string
}

// policyAllows asks the kernel about the loaded policy. The answer is the same in permissive mode, and is no for a
// context that the policy lacks.
func policyAllows(asked access) (bool, error) {
	const selinuxFS = "/sys/fs/selinux"
	class, err := readNumber(filepath.Join(selinuxFS, "class", asked.class, "index"))
	if err != nil {
		return false, err
	}
	position, err := readNumber(filepath.Join(selinuxFS, "class", asked.class, "perms", asked.permission))
	if err != nil {
		return false, err
	}
	// The file takes one question, and then holds the answer, which starts with a bit for each permission that is allowed.
	file, err := os.OpenFile(filepath.Join(selinuxFS, "access"), os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	_, err = fmt.Fprintf(file, "%s %s %d", asked.source, asked.target, class)
	if errors.Is(err, unix.EINVAL) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var allowed uint32
	if _, err := fmt.Fscanf(file, "%x", &allowed); err != nil {
		return false, err
	}
	return allowed&(1<<(position-1)) != 0, nil
}

func readNumber(name string) (uint64, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(strings.TrimSpace(string(data)), 10, 16)
}
