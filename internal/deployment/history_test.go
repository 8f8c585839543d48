package deployment_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (p *project) history() []history.Found {
	log := p.newProcess().Nodes.History(p.machine.Node)
	found, _, err := history.Latest(p.t.Context(), []history.Log{log}, history.Kept, 0)
	must(p.t, err)
	return found
}

func (p *project) expectHistory(want ...string) {
	p.t.Helper()
	var got []string
	for _, entry := range p.history() {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(entry.Kind, " ", entry.Name, " ", entry.Action, " ", entry.Outcome)), " "))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		p.t.Fatalf("the history is %q, want %q", got, want)
	}
}

func (p *project) oneOff(channels *channel.Channels, version string, edit func(*oneoff.Request)) error {
	content, err := oneoff.Prepare(softwareconfig.Inline("migrate", "true", wire.Extras{}), map[string]any{"version": version}, nil)
	must(p.t, err)
	request := oneoff.Request{ServerID: p.machine.Node.ID, Name: "migrate", Content: content, Timeout: time.Minute}
	if edit != nil {
		edit(&request)
	}
	_, err = oneoff.Run(p.t.Context(), channels, request)
	return err
}

func TestEveryKindOfRunLeavesAnEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		must(t, p.apply(p.newProcess(), p.release("hunter2", everyAction...)))
		bad := p.release("bad", everyAction...)
		bad.RollBack = true
		if p.apply(p.newProcess(), bad) == nil {
			t.Fatal("the bad release succeeded")
		}
		channels := p.newProcess().Nodes.Channels()
		must(t, p.oneOff(channels, "hunter2", nil))
		must(t, p.oneOff(channels, "hunter2", func(r *oneoff.Request) { r.Action = wire.ActionUpdate }))
		must(t, p.oneOff(channels, "hunter2", func(r *oneoff.Request) { r.About = history.Command("mysql -phunter2") }))
		p.machine.ServeFiles(func(string) []byte { return []byte("hunter2") })
		_, err := oneoff.ReadFile(t.Context(), channels, oneoff.File{ServerID: p.machine.Node.ID, Path: "/etc/hosts"})
		must(t, err)
		must(t, p.destroy(p.newProcess()))
		must(t, p.oneOff(channels, "slow", nil))
		time.Sleep(time.Minute)
		p.expectHistory("deployment shop CREATE succeeded", "deployment shop UPDATE failed", "rollback shop UPDATE succeeded",
			"heat_run migrate succeeded", "step migrate UPDATE succeeded", "command mysql succeeded", "read /etc/hosts succeeded",
			"deployment shop DELETE succeeded", "heat_run migrate timed out")

		entries := p.history()
		for _, entry := range entries {
			text := string(wire.Encode(entry))
			complete := entry.User.Name == "ada" && entry.Reason == deploymenttest.Reason && entry.Seconds != nil && *entry.Seconds > 0
			if !complete || strings.Contains(text, "hunter2") || strings.Contains(text, "://") || entry.Digest == "" {
				t.Errorf("an entry is %s", text)
			}
		}
		if *entries[1].ExitCode != 3 || entries[0].Digest != entries[1].Digest {
			t.Errorf("after a change to an input and a file alone, the digest %s became %s, with the exit code %d", entries[0].Digest, entries[1].Digest, *entries[1].ExitCode)
		}
	})
}

func TestNoKillLeavesARunWithoutItsEntry(t *testing.T) {
	for writes, killed := 0, true; killed; writes += deploymenttest.KillStep {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t)
			must(t, p.apply(p.newProcess(), p.release("1")))
			victim := p.NewProcess(writes)
			victim.Delay = 10 * time.Millisecond // Heat is slower than the store
			_ = p.apply(victim, p.release("2"))
			killed = victim.Killed()
			time.Sleep(5 * time.Second)
			ran := strings.Count(p.ran(), "UPDATE")
			if ran > len(p.history())-1 {
				t.Fatalf("after %d writes the run has no entry", writes)
			}

			must(t, p.apply(p.newProcess(), p.release("2")))
			ran += strings.Count(p.ran(), "UPDATE")
			succeeded := 0
			for _, entry := range p.history()[1:] {
				if entry.Outcome == history.Succeeded && entry.Seconds != nil {
					succeeded++
				}
			}
			if ran != 1 || succeeded != 1 {
				t.Fatalf("after %d writes UPDATE ran %d times, and the history is %s", writes, ran, wire.Encode(p.history()))
			}
		})
	}
}

func TestWhoeverRecordsAResultCompletesItsEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		spec := p.release("slow")
		spec.Wait = false
		must(t, p.apply(p.newProcess(), spec))
		p.expectHistory("deployment shop CREATE unknown")
		time.Sleep(3 * time.Minute)
		_, err := p.plan(p.newProcess(), spec)
		must(t, err)
		p.expectHistory("deployment shop CREATE succeeded")
		took := *p.history()[0].Seconds
		if took < 90 || took > 92 {
			t.Errorf("a run of 90 seconds took %v", took)
		}
	})
}

// nodesWatching returns the nodes of a process that calls beforeWrite for each write to the store.
func (p *project) nodesWatching(beforeWrite func(memstore.Write) error) *node.Nodes {
	c := p.newProcess()
	return node.New(node.Config{Store: p.Store.Watched(beforeWrite), Heat: c, Nova: c, Cloud: c})
}

func TestTheNextRunCompletesTheEntryOfAnAbandonedOneOff(t *testing.T) {
	for version, want := range map[string]string{"bad": "failed", "unseen": "not started"} {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t)
			p.machine.Down.Store(version == "unseen")
			killedAt := time.Now().Add(100 * time.Millisecond)
			victim := p.nodesWatching(func(memstore.Write) error {
				if time.Now().After(killedAt) {
					return deploymenttest.ErrKilled
				}
				return nil
			})
			_ = p.oneOff(victim.Channels(), version, nil)
			p.expectHistory("heat_run migrate unknown")
			time.Sleep(2 * time.Minute)
			time.AfterFunc(time.Second, func() { p.machine.Down.Store(false) })
			must(t, p.oneOff(p.newProcess().Nodes.Channels(), "1", nil))
			p.expectHistory("heat_run migrate "+want, "heat_run migrate succeeded")
		})
	}
}

func TestARunWhoseEntryCannotBeWrittenDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		full := errors.New("full")
		nodes := p.nodesWatching(func(write memstore.Write) error {
			if strings.HasPrefix(write.Object, history.Prefix) {
				time.Sleep(5 * time.Second)
				return full
			}
			return nil
		})
		oneOffErr := p.oneOff(nodes.Channels(), "1", nil)
		c := p.newProcess()
		c.Deployer = deployment.New(c, softwareconfig.New(c), nodes.Channels(), "shop")
		c.Deployer.Files = nodes.Files()
		applyErr := p.apply(c, p.release("1"))
		must(t, p.newProcess().Nodes.Channel(p.machine.Node.ID).Publish(t.Context()))
		time.Sleep(time.Minute)
		ran := p.ran()
		if !errors.Is(oneOffErr, full) || !errors.Is(applyErr, full) || ran != "" {
			t.Errorf("the machine ran %q, with the errors %v and %v", ran, oneOffErr, applyErr)
		}
	})
}

// The clock here moves only by the writes, each of which takes ten seconds. The machine answers much sooner.
func TestTheHistoryAddsNoWaitToARun(t *testing.T) {
	const writeTime = 10 * time.Second
	timeWith := func(historyWrite time.Duration) (took time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t)
			nodes := p.nodesWatching(func(write memstore.Write) error {
				if strings.HasPrefix(write.Object, history.Prefix) {
					time.Sleep(historyWrite)
				} else {
					time.Sleep(writeTime)
				}
				return nil
			})
			began := time.Now()
			must(t, p.oneOff(nodes.Channels(), "1", func(r *oneoff.Request) { r.Timeout = time.Hour }))
			took = time.Since(began).Round(writeTime)
			p.expectHistory("heat_run migrate succeeded")
		})
		return took
	}
	free, paid := timeWith(0), timeWith(writeTime)
	if paid != free {
		t.Errorf("a run takes %s, and %s if its entry costs nothing", paid, free)
	}
}
