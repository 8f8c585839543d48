package fleet_test

import (
	"testing"
	"testing/synctest"
)

func TestAServerThatIsRolledBackInATakeOverKeepsTheOldGroupsFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b")
		s.expect(s.release("1"), turnsOf("a CREATE 1", "b CREATE 1"))

		s.state = nil
		s.fail("a UPDATE 2")
		tolerant := s.release("2")
		tolerant.MaxFailures = 1
		s.expect(tolerant, "drain a, a UPDATE 2, a ROLLBACK 1, enable a, "+turnsOf("b UPDATE 2"))

		tolerant.Targets = tolerant.Targets[1:]
		s.expect(tolerant, "drain a, a DELETE 1")
	})
}
