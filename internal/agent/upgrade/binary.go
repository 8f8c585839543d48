//go:build linux

package upgrade

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const maxBinaryBytes = 64 << 20

func runningDigest() string {
	file, err := os.Open("/proc/self/exe")
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func (u *Upgrader) previous() string { return u.path + ".previous" }

// install downloads, checks and executes the new agent. It returns only if it fails, with the old binary in place.
func (u *Upgrader) install(ctx context.Context, offer wire.Upgrade) error {
	if u.path == "" || u.running == "" {
		return errors.New("the agent cannot find its own binary, as /proc is not mounted")
	}
	candidate := u.path + ".new"
	defer func() { _ = os.Remove(candidate) }()
	if err := u.download(ctx, offer, candidate); err != nil {
		return err
	}
	if err := checkBinary(ctx, candidate); err != nil {
		return err
	}
	if err := u.beginTrial(offer); err != nil {
		return fmt.Errorf("keeping the old agent: %w", err)
	}
	if err := os.Rename(candidate, u.path); err != nil {
		return fmt.Errorf("replacing the agent: %w", err)
	}
	u.log.Info("upgrading", "sha256", offer.SHA256)
	execErr := u.exec()
	restoreErr := os.Rename(u.previous(), u.path)
	return errors.Join(fmt.Errorf("starting the new agent: %w", execErr), restoreErr)
}

// beginTrial leaves what the new agent needs to bring this one back.
func (u *Upgrader) beginTrial(offer wire.Upgrade) error {
	_ = os.Remove(u.previous())
	if err := os.Link(u.path, u.previous()); err != nil {
		return err
	}
	trial := u.state
	trial.Trial = strings.ToLower(offer.SHA256)
	trial.Starts = 0
	return u.save(trial)
}

func (u *Upgrader) exec() error {
	if err := journal.SyncDir(filepath.Dir(u.path)); err != nil {
		return err
	}
	return syscall.Exec(u.path, os.Args, os.Environ())
}

func (u *Upgrader) download(ctx context.Context, offer wire.Upgrade, target string) error {
	_ = os.Remove(target)
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return fmt.Errorf("storing the new agent: %w", err)
	}
	digest := sha256.New()
	_, err = u.client.Stream(ctx, web.Request{Method: http.MethodGet, URL: offer.URL, Limit: maxBinaryBytes}, io.MultiWriter(file, digest))
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return transientError{fmt.Errorf("downloading the new agent: %w", err)}
	}
	got := fmt.Sprintf("%x", digest.Sum(nil))
	if !strings.EqualFold(got, offer.SHA256) {
		return fmt.Errorf("the download has the digest %s, not %s", got, offer.SHA256)
	}
	return nil
}
