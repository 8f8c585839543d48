//go:build linux

package install

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxCheckSeconds keeps an interval within a time.Duration.
const maxCheckSeconds = 1 << 32

// Check is a deployment's check script, and how it last ended.
type Check struct {
	Config  wire.Config `json:"config"`
	Seconds int64       `json:"seconds"`
	// Files has the entries with relative paths, if the check uses them.
	Files []wire.FileEntry `json:"files,omitempty"`
	// ShowOutput lets a failure say what the check printed. It is set only if the deployment has no secret inputs: its
	// script may have stored one anywhere, and between runs the agent does not know what to hide.
	ShowOutput bool `json:"show_output,omitempty"`
	// Failure stays until Code changes, or else a time in the check's output would change the status at every check.
	Code    int    `json:"code,omitempty"`
	Failure string `json:"failure,omitempty"`

	due time.Time
}

// UnmarshalJSON drops what the check printed unless that may be shown. A ledger of 0.3.0 holds it in any case, and does
// not say whether the deployment has secret inputs.
func (c *Check) UnmarshalJSON(data []byte) error {
	type fields Check
	if err := json.Unmarshal(data, (*fields)(c)); err != nil {
		return err
	}
	if !c.ShowOutput {
		c.Failure, _, _ = strings.Cut(c.Failure, ": ")
	}
	return nil
}

func (c *Check) interval() time.Duration { return time.Duration(c.Seconds) * time.Second }

func (r Run) checkNeedsFiles() bool { return r.Check != nil && r.Check.Extras().Files != "" }

// newCheck returns the run's check, or nil.
func (r Run) newCheck(relative []wire.FileEntry) *Check {
	if r.Check == nil {
		return nil
	}
	check := &Check{Config: *r.Check, Seconds: int64(wire.DefaultCheckInterval / time.Second)}
	hasSecrets := slices.ContainsFunc(r.Config.Inputs, func(input wire.Input) bool { return r.IsSecret(input.Name) })
	check.ShowOutput = !hasSecrets
	if seconds := r.Config.Extras().CheckSeconds; seconds > 0 {
		check.Seconds = min(seconds, maxCheckSeconds)
	}
	check.due = time.Now().Add(check.interval())
	isWithheld := func(name string) bool {
		return !slices.ContainsFunc(r.Check.Inputs, func(input wire.Input) bool { return input.Name == name })
	}
	for _, entry := range relative {
		if r.checkNeedsFiles() && !slices.ContainsFunc(entry.Inputs(), isWithheld) {
			check.Files = append(check.Files, entry)
		}
	}
	return check
}

// ProvideFiles copies a check's files into an empty private directory, from what its run has left on the machine.
func (s *Installer) ProvideFiles(ctx context.Context, check *Check, dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return check.provideFiles(ctx, dir, &fetcher{local: s.localContent()})
}

// ProvideRunFiles is ProvideFiles for the check of a run that has begun and not ended.
func (s *Installer) ProvideRunFiles(ctx context.Context, run Run, dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := &fetcher{client: run.Client, local: s.localContent()}
	if run.isOneOff() { // its files are not in the cache
		if _, err := from.readManifest(ctx, run.Config); err != nil {
			return err
		}
	}
	check := run.newCheck(s.relative)
	return check.provideFiles(ctx, dir, from)
}

func (c *Check) provideFiles(ctx context.Context, dir string, from *fetcher) error {
	run := Run{Config: c.Config, IsSecret: func(string) bool { return false }, MakeDir: func(bool) (string, error) { return dir, nil }}
	items, err := run.items(ctx, c.Files, from)
	if err == nil {
		_, err = run.provide(ctx, items, from)
	}
	return err
}

// NextCheck returns the check that is due first, or nil, and when.
func (s *Installer) NextCheck() (next *Check, due time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.ledgers {
		if s.isWatched(l) && l.Check != nil && (next == nil || l.Check.due.Before(due)) {
			next, due = l.Check, l.Check.due
		}
	}
	return next, due
}

// Checked records how a check ended. failure is empty if it passed.
func (s *Installer) Checked(check *Check, code int, failure string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	check.due = time.Now().Add(check.interval())
	for _, l := range s.ledgers {
		if l.Check == check && check.Code != code {
			check.Code, check.Failure = code, failure
			return s.save(l)
		}
	}
	return nil
}
