//go:build linux

package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// heatPollInterval is for collectors whose every poll is work for Heat's engine.
	heatPollInterval = 10 * time.Second
	shortestInterval = 50 * time.Millisecond
	longestInterval  = 24 * time.Hour
	transportFile    = "transport.json"
)

// poller fetches the document, and follows Heat when it moves the server to another transport.
type poller struct {
	options Options
	client  *web.Client
	board   *board
	// origin is the digest of the configuration file's collectors.
	origin string

	mu       sync.Mutex
	collect  source.Collect
	source   *source.Source
	settings *wire.Settings
}

// transport is the stored form of a move. It is needed because Heat never refreshes the boot metadata.
type transport struct {
	Format  int            `json:"format"`
	Origin  string         `json:"origin"`
	Collect source.Collect `json:"os-collect-config"`
}

func newPoller(options Options) (*poller, error) {
	config, err := source.LoadConfig(options.ConfigPath)
	if err != nil {
		return nil, err
	}
	authorities, err := config.Authorities()
	if err != nil {
		return nil, err
	}
	p := &poller{options: options}
	if p.client, err = web.NewClient(authorities, "heat-agent/"+options.Version); err == nil {
		err = p.use(config.Collect)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", options.ConfigPath, err)
	}
	c := config.Collect
	p.origin = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.Request.MetadataURL, c.Heat.Password, c.CFN.SecretAccessKey)))
	var moved transport
	if readJSON(options.statePath(transportFile), &moved) == nil && moved.Origin == p.origin {
		_ = p.use(moved.Collect) // if that is damaged, the file's own transport is the best guess
	}
	return p, nil
}

func (p *poller) use(collect source.Collect) error {
	made, err := source.New(collect, p.client, p.options.Root)
	if err == nil {
		p.collect, p.source = collect, made
	}
	return err
}

// poll returns what it could fetch. The document is complete only if the error is nil.
func (p *poller) poll(ctx context.Context) (source.Document, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	document, err := p.source.Fetch(ctx)
	if ctx.Err() != nil {
		return source.Document{}, ctx.Err()
	}
	if err == nil || document.Settings != nil {
		p.settings = document.Settings
	}
	p.board.setProblem("poll", err)
	p.board.polled(p.source.Names, p.settings, err == nil)
	if document.Collect != nil {
		p.board.setProblem("transport", p.follow(*document.Collect))
	}
	return document, err
}

func (p *poller) follow(offered source.Collect) error {
	current := p.collect
	offered.Local, offered.PollingSeconds, offered.CFN.CAFile = current.Local, current.PollingSeconds, current.CFN.CAFile
	current.Collectors = offered.Collectors // only the credentials tell a move: an INI file may list collectors in its own way
	if reflect.DeepEqual(offered, current) {
		return nil
	}
	if err := p.use(offered); err != nil {
		return fmt.Errorf("the metadata asks for another transport: %w", err)
	}
	p.options.Log.Info("changed transport", "collectors", p.source.Names)
	return writeJSON(p.options.statePath(transportFile), transport{Format: journal.Format, Origin: p.origin, Collect: offered})
}

func (p *poller) interval() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	interval := wire.DefaultPollInterval
	if slices.Contains(p.source.Names, "heat") || slices.Contains(p.source.Names, "cfn") {
		interval = heatPollInterval
	}
	interval = cmp.Or(p.collect.Interval(), interval)
	if p.settings != nil && p.settings.PollIntervalMillis > 0 {
		interval = time.Duration(min(p.settings.PollIntervalMillis, longestInterval.Milliseconds())) * time.Millisecond
	}
	return max(interval, shortestInterval)
}
