package deployment_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPipelineThatIsOvertakenLeavesTheOthersFiles(t *testing.T) {
	for name, c := range map[string]struct {
		first string
		down  bool
		want  string
	}{
		"its run is withdrawn":  {first: "2", down: true, want: "UPDATE 3 DELETE 3"},
		"its run is waited for": {first: "slow", want: "UPDATE slow UPDATE 3 DELETE 3"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newProject(t)
				p.expectApply(p.release("1", everyAction...), "CREATE 1")
				update := func(version string) error {
					spec := p.release(version, everyAction...)
					spec.Timeout = time.Hour
					_, err := p.newProcess().Deployer.Update(t.Context(), p.ref(), spec)
					return err
				}
				p.machine.Down.Store(c.down)
				var overtaken sync.WaitGroup
				overtaken.Go(func() {
					_ = update(c.first) // it fails if it sees the other's run
					p.machine.Down.Store(false)
				})
				time.Sleep(5300 * time.Millisecond)
				must(t, update("3"))
				overtaken.Wait()
				must(t, p.destroy(p.newProcess()))
				p.expectRan(c.want)
				p.expectNothingLeft()
			})
		})
	}
}
