package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/account"
)

// runAs is the user that a config's run_as names.
type runAs struct {
	account.User
	// credential is nil if an agent that is not root is this user already.
	credential *syscall.Credential
}

// withUserAndDir returns the job with its run_as and working_dir in force. Such a job may start only one command,
// since from then on its directories are the user's.
func (j Job) withUserAndDir(ctx context.Context) (Job, error) {
	extras := j.Config.Extras()
	if extras.RunAs != "" {
		var err error
		j, err = j.asUser(ctx, extras.RunAs)
		if errors.Is(err, account.ErrUnknown) {
			return j, fmt.Errorf("run_as: %w; make it in an earlier deployment", err)
		}
		if err != nil {
			return j, fmt.Errorf("run_as: %w", err)
		}
	}
	if extras.WorkingDir == "" {
		return j, nil
	}
	j.dir = extras.WorkingDir
	if !filepath.IsAbs(j.dir) {
		if j.FilesDir == "" {
			return j, fmt.Errorf("working_dir %q is relative, and this run has no files", j.dir)
		}
		j.dir = filepath.Join(j.FilesDir, j.dir)
	}
	if err := checkDir(j.dir); err != nil {
		return j, fmt.Errorf("working_dir %q: %w", extras.WorkingDir, err)
	}
	return j, nil
}

func findRunAs(ctx context.Context, name string, agentUID int) (*runAs, error) {
	user, err := account.LookupUser(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case agentUID != 0 && agentUID != user.UID:
		return nil, fmt.Errorf("only root can become user %q, and the agent runs as uid %d", name, agentUID)
	case agentUID != 0:
		return &runAs{User: user}, nil
	}
	groups, err := user.Groups(ctx)
	return &runAs{user, &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID), Groups: groups}}, err
}

func checkDir(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("there is no such directory on this node")
	case err == nil && !info.IsDir():
		return errors.New("it is not a directory")
	}
	return err
}

// ownsHome reports whether the user has a home to write in. Many system users have none, or one such as /usr/sbin.
func (u *runAs) ownsHome() bool {
	info, err := os.Stat(u.Home)
	return err == nil && u.owns(info)
}

func (u *runAs) owns(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == u.UID }

// admitUser gives the job's user what its command needs, and returns the credential to start that with, if any.
func (j Job) admitUser(output *capture) (*syscall.Credential, error) {
	if j.user == nil || j.user.credential == nil {
		return nil, nil
	}
	// Writing to /dev/stderr opens the pipe anew, which takes the pipe's own permission.
	err := errors.Join(output.stdout.write.Chmod(0o622), output.stderr.write.Chmod(0o622))
	for _, dir := range []string{j.WorkDir, j.FilesDir} {
		if dir != "" {
			err = errors.Join(err, j.user.take(dir))
		}
	}
	return j.user.credential, err
}

// take makes the user the owner of what root owns in a private directory. The directory itself comes last,
// so the user cannot change anything while root walks it.
func (u *runAs) take(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if u.owns(info) { // an earlier command of the run has had it, and may have left a process that changes it
		return nil
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid == 0 {
			return os.Lchown(path, u.UID, cmp.Or(int(owner.Gid), u.GID))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.Lchown(dir, u.UID, u.GID)
}

// open opens a file in a directory that the user controls. Root must not read for them what they could not read themselves,
// so no link may lead out of it, and a file of another owner, which could be a hard link, must be readable by all.
func (u *runAs) open(dirPath, name string) (*os.File, error) {
	dir, err := os.OpenRoot(dirPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	if info, err := dir.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, errors.New("it is a link, which the agent does not follow for run_as; copy the file")
	}
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, statErr := file.Stat()
	switch {
	case statErr != nil:
		err = statErr
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case !u.owns(info) && info.Mode()&0o004 == 0:
		err = fmt.Errorf("the file must belong to user %q, or be readable by all", u.Name)
	default:
		return file, nil
	}
	_ = file.Close()
	return nil, err
}
