//go:build linux

package install

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	aclAttribute      = "system.posix_acl_access"
	maxAttributeBytes = 64 << 10
	// keptFlags are the flags of chattr that say how to treat any content: S, d and A.
	keptFlags = 0x08 | 0x40 | 0x80
)

// contentAttributes are signatures of a file's content, and so untrue of any other.
var contentAttributes = []string{"security.ima", "security.evm"}

// attributesOf returns the extended attributes that can be read. Not every filesystem has any.
func attributesOf(file *os.File) map[string][]byte {
	size, err := unix.Flistxattr(int(file.Fd()), nil)
	if err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, maxAttributeBytes)
	size, _ = unix.Flistxattr(int(file.Fd()), buffer)
	attributes := map[string][]byte{}
	for name := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		size, err := unix.Fgetxattr(int(file.Fd()), name, buffer)
		if err == nil {
			attributes[name] = slices.Clone(buffer[:size])
		}
	}
	return attributes
}

// keepAttributes gives a new file the ACL, extended attributes and flags of the one that it is to replace.
// The new file must have its owner already, since a change of that clears capabilities.
func keepAttributes(name string, out *os.File, wanted access) error {
	old, found, err := openRegular(name)
	if err != nil {
		return nil // it is gone, or the agent is not root and may not read it
	}
	defer func() { _ = old.Close() }()
	if !isTrusted(found.UID) && found.UID != wanted.UID { // or whoever put the file there could let themselves read the new one
		return nil
	}
	_ = unix.Fremovexattr(int(out.Fd()), aclAttribute) // one that the directory has passed on
	for attribute, value := range attributesOf(old) {
		if slices.Contains(contentAttributes, attribute) {
			continue
		}
		if attribute == aclAttribute {
			value = aclWithMode(value, wanted.Mode)
		}
		err := unix.Fsetxattr(int(out.Fd()), attribute, value, 0)
		if err != nil && attribute != labelAttribute && !errors.Is(err, unix.ENOTSUP) { // some filesystems have one label for all
			return fmt.Errorf("keeping its attribute %s: %w", attribute, err)
		}
	}
	oldFlags, err := unix.IoctlGetUint32(int(old.Fd()), unix.FS_IOC_GETFLAGS)
	if err != nil || oldFlags&keptFlags == 0 {
		return nil // not every filesystem has flags
	}
	flags, err := unix.IoctlGetUint32(int(out.Fd()), unix.FS_IOC_GETFLAGS)
	if err != nil {
		return err
	}
	return unix.IoctlSetPointerInt(int(out.Fd()), unix.FS_IOC_SETFLAGS, int(flags|oldFlags&keptFlags))
}

// An ACL is a header, and then entries of a tag, permissions and an id.
const (
	aclHeaderBytes = 4
	aclEntryBytes  = 8

	aclOwner      = 0x01
	aclNamedUser  = 0x02
	aclGroup      = 0x04
	aclNamedGroup = 0x08
	aclMask       = 0x10
	aclOthers     = 0x20
)

// aclWithMode returns an ACL in which the owner, the group and others have what a mode gives them, and the users and
// groups that it names can do what they could. chmod would instead narrow the mask, which shuts those out.
func aclWithMode(acl []byte, mode uint32) []byte {
	if len(acl) < aclHeaderBytes || (len(acl)-aclHeaderBytes)%aclEntryBytes != 0 {
		return acl
	}
	acl = slices.Clone(acl)
	owner, group, others := uint16(mode>>6&7), uint16(mode>>3&7), uint16(mode&7)
	var named uint16 // the mask comes after the named entries
	for entry := range slices.Chunk(acl[aclHeaderBytes:], aclEntryBytes) {
		permissions := binary.LittleEndian.Uint16(entry[2:])
		switch binary.LittleEndian.Uint16(entry) {
		case aclOwner:
			permissions = owner
		case aclGroup:
			permissions = group
		case aclOthers:
			permissions = others
		case aclNamedUser, aclNamedGroup:
			named |= permissions
		case aclMask:
			permissions = permissions&named | group
		}
		binary.LittleEndian.PutUint16(entry[2:], permissions)
	}
	return acl
}
