package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// outputWait is how long a command's children have to finish its output, as the filter in `x > >(gzip)` must.
var outputWait = 3 * time.Second

// RunProgram runs a program with these very arguments, and no shell. It writes nothing to disk, so the job needs no
// directories. user is empty for the agent's own. An error means that the program was not tried.
func RunProgram(ctx context.Context, job Job, user string, args []string) (Exit, error) {
	if user != "" {
		var err error
		job, err = job.asUser(ctx, user)
		if err != nil {
			return Exit{}, err
		}
	}
	env := job.BaseEnvironment()
	path := args[0]
	if !strings.Contains(path, "/") {
		var found bool
		path, found = env.Find(path)
		if !found {
			return Exit{Code: CodeNotFound, Reason: notOnPath(args[0], env)}, nil
		}
	}
	return job.Exec(ctx, Command{Path: path, Name: args[0], Shown: shownName(path), Args: args[1:], Env: env, OutputWait: outputWait}), nil
}

// shownName leaves out what may be an argument, since a Reason is not sealed.
func shownName(program string) string {
	name := wire.ProgramName(program)
	if name == program {
		return name
	}
	return strings.TrimSpace(name + " ...")
}

func notOnPath(program string, env Environment) string {
	reason := fmt.Sprintf("there is no program %q in %s", shownName(program), env["PATH"])
	if strings.ContainsAny(program, " |;&<>$") {
		reason += "; a command gets no shell, so for a line of shell put sh -c in front of it"
	}
	return reason
}

// asUser returns the job as it runs for a user: in their home, if they have one.
func (j Job) asUser(ctx context.Context, name string) (Job, error) {
	var err error
	j.user, err = findRunAs(ctx, name, os.Geteuid())
	if err != nil {
		return j, err
	}
	j.dir = "/"
	if filepath.IsAbs(j.user.Home) && checkDir(j.user.Home) == nil {
		j.dir = j.user.Home
	}
	return j, nil
}
