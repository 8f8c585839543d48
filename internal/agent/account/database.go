package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// askTimeout ends the wait for a directory server that does not answer.
const askTimeout = 30 * time.Second

// getentNotFound is getent's exit code for a key that is not in the database.
const getentNotFound = 2

// database is one of getent's. Each entry is a line of fields, with the name first and the id third.
type database struct {
	name, file, holds string
	fields            int
}

var (
	users  = database{name: "passwd", file: "/etc/passwd", holds: "user", fields: 7}
	groups = database{name: "group", file: "/etc/group", holds: "group", fields: 4}
)

// find returns the fields of the entry with a name or an id. A local entry needs no other program.
func (d database) find(ctx context.Context, key string) ([]string, error) {
	if err := hookspec.CheckAccountName(key); err != nil {
		return nil, fmt.Errorf("%s %q %w", d.holds, key, err)
	}
	local, _ := os.ReadFile(d.file) // getent may know it all the same
	if fields := d.entryIn(string(local), key); fields != nil {
		return fields, nil
	}
	printed, err := ask(ctx, "getent", d.name, key)
	exit, exited := errors.AsType[*exec.ExitError](err)
	if err != nil && !errors.Is(err, exec.ErrNotFound) && (!exited || exit.ExitCode() != getentNotFound) {
		return nil, fmt.Errorf("looking up %s %q: %w", d.holds, key, err)
	}
	// A directory may answer with another spelling of the name. But getent wraps a number that is too large, even to root's.
	if name, _, _ := strings.Cut(printed, ":"); strings.Trim(key, "0123456789") != "" {
		if fields := d.entryIn(printed, name); fields != nil {
			return fields, nil
		}
	} else if fields := d.entryIn(printed, key); fields != nil {
		return fields, nil
	}
	return nil, fmt.Errorf("%s %q %w", d.holds, key, ErrUnknown)
}

func (d database) entryIn(text, key string) []string {
	wanted, byID := number(key)
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) != d.fields || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if id, valid := number(fields[2]); byID && valid && id == wanted || !byID && fields[0] == key {
			return fields
		}
	}
	return nil
}

func ask(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("no answer within %s", askTimeout))
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.WaitDelay = time.Second
	printed, err := command.Output()
	if err == nil {
		return string(printed), nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return "", fmt.Errorf("%s: %w", program, err)
}
