// Package account looks up the machine's users and groups, including those of LDAP, sssd and systemd,
// which os/user cannot see without cgo.
package account

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
)

// ErrUnknown is wrapped by the error for a name that the machine does not know.
var ErrUnknown = errors.New("does not exist on this node")

// User is an entry of the password database.
type User struct {
	Name        string
	UID, GID    int
	Home, Shell string
}

// LookupUser finds a user by name or number.
func LookupUser(ctx context.Context, name string) (User, error) {
	fields, err := users.find(ctx, name)
	if err != nil {
		return User{}, err
	}
	uid, hasUID := number(fields[2])
	gid, hasGID := number(fields[3])
	if !hasUID || !hasGID {
		return User{}, fmt.Errorf("the entry of user %q has no valid uid and gid", name)
	}
	return User{Name: fields[0], UID: uid, GID: gid, Home: fields[5], Shell: fields[6]}, nil
}

// GroupID returns the id of a group, given by name or number. A number needs no entry.
func GroupID(ctx context.Context, name string) (int, error) {
	if gid, isNumber := number(name); isNumber {
		return gid, nil
	}
	fields, err := groups.find(ctx, name)
	if err != nil {
		return 0, err
	}
	gid, valid := number(fields[2])
	if !valid {
		return 0, fmt.Errorf("the entry of group %q has no valid gid", name)
	}
	return gid, nil
}

// Owner returns the ids for a file's owner and group, each a name, a number or empty. No owner means the agent's own
// user. No group means the owner's primary group, or the agent's own if the owner is a number with no entry.
func Owner(ctx context.Context, owner, group string) (uid, gid int, err error) {
	uid, gid = os.Geteuid(), os.Getegid()
	id, isNumber := number(owner)
	if isNumber {
		uid = id
	}
	if owner != "" && (!isNumber || group == "") {
		switch found, err := LookupUser(ctx, owner); {
		case err == nil:
			uid, gid = found.UID, found.GID
		case !isNumber || !errors.Is(err, ErrUnknown):
			return 0, 0, err
		}
	}
	if group != "" {
		gid, err = GroupID(ctx, group)
	}
	return uid, gid, err
}

// Groups returns the ids of all the user's groups, the primary one included.
func (u User) Groups(ctx context.Context) ([]uint32, error) {
	printed, err := ask(ctx, "id", "-G", "--", u.Name)
	numbers := strings.Fields(printed)
	if errors.Is(err, exec.ErrNotFound) {
		numbers, err = (&user.User{Username: u.Name, Gid: strconv.Itoa(u.GID)}).GroupIds()
	}
	if err != nil {
		return nil, fmt.Errorf("looking up the groups of user %q: %w", u.Name, err)
	}
	ids := make([]uint32, len(numbers))
	for i, text := range numbers {
		id, valid := number(text)
		if !valid {
			return nil, fmt.Errorf("looking up the groups of user %q: %q is not a group id", u.Name, text)
		}
		ids[i] = uint32(id)
	}
	return ids, nil
}

// number reads an id. The largest 32-bit number is none: to the kernel it means "leave as it is", which would leave root.
func number(text string) (int, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return int(id), err == nil && id != math.MaxUint32
}
