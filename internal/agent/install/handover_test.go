//go:build linux

package install

import (
	"context"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestALeftoverGivesUpItsFilesAndSaysSo(t *testing.T) {
	m := newMachine(t)
	m.write("conf", "original")
	old := []wire.FileEntry{m.file("/conf", "old"), m.file("/app/broken", "old")}
	m.deploy("old", old...)
	m.deploy("unrelated", m.file("/unrelated", "x"))
	run := m.newRun("new", wire.ActionCreate, m.file("/conf", "new"))
	run.Config.Delivery.Leftovers = []string{"old", "unrelated"}
	m.must(m.run(run, nil))
	m.holds("conf=new unrelated=x")
	m.equal(m.drift("old")+m.drift("unrelated"), `the deployment "name-new" has taken over its files`)
	m.fails(m.try("old", old...), `"name-old"`, `"name-new"`)
	m.installer.SetDeployments([]string{"new", "unrelated"})
	m.destroy("new")
	m.holds("conf=original unrelated=x")
}

func TestAReplacementWithAnotherNameTidiesTheTreeThatBothShip(t *testing.T) {
	m := newMachine(t)
	m.write("app/theirs", "x")
	m.deploy("a", directory("/app"), m.file("/app/main", "1"), m.file("/app/broken", "1"), m.file("/elsewhere", "1"))
	m.installer.SetDeployments([]string{"b", "c"})
	m.deploy("b", directory("/app"), m.file("/app/plugin", "b"))
	m.holds("app/ app/broken=1 app/main=1 app/plugin=b app/theirs=x elsewhere=1")
	m.deploy("c", directory("/app"), m.file("/app/main", "2"))
	m.holds("app/ app/main=2 app/plugin=b app/theirs=x elsewhere=1")
}

// lagging makes a run wait for as long as it takes the document to change, which is until the third poll.
func (m *machine) lagging(run Run, later Outlook) Run {
	takeWait, giveWait = time.Hour, time.Hour
	m.Cleanup(func() { takeWait, giveWait = 0, 0 })
	polls := 0
	run.Poll = func(context.Context) (Outlook, error) {
		polls++
		if polls < 3 {
			return Outlook{}, nil
		}
		return later, nil
	}
	return run
}

func TestARunWaitsForTheHolderOfAPathToGetItsOwn(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/dir/f", "a"), m.file("/g", "a"))
	holders := m.newRun("a", wire.ActionDelete)
	m.must(m.run(m.lagging(m.newRun("b", wire.ActionCreate, m.file("/dir", "b")), Outlook{Pending: []wire.Config{holders.Config}}), nil))
	m.must(m.run(holders, nil))
	m.holds("dir=b")
}

func TestARunThatLosesAnEntryWaitsForTheOneThatGainsIt(t *testing.T) {
	m := newMachine(t)
	m.installer.SetDeployments([]string{"a"})
	m.deploy("a", m.file("/moving", "a"), directory("/tree"), m.file("/tree/old", "a"))
	gains := m.newRun("b", wire.ActionCreate, m.file("/moving", "b"))
	later := Outlook{Deployments: []string{"a", "b"}, Pending: []wire.Config{gains.Config}}
	m.must(m.run(m.lagging(m.newRun("a", wire.ActionUpdate, directory("/tree")), later), nil))
	m.holds("moving=a tree/")
	m.installer.SetDeployments(later.Deployments)
	m.must(m.run(gains, nil))
	m.destroy("b")
	m.holds("tree/")
}

func TestAReplacementWaitsForTheDocumentToDropItsPredecessor(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/old", "a"))
	m.installer.SetDeployments([]string{"a", "b"})
	run := m.newRun("b", wire.ActionCreate)
	run.Config.Name = "name-a"
	m.must(m.run(m.lagging(run, Outlook{Deployments: []string{"b"}}), nil))
	m.holds("")
}
