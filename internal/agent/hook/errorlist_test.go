package hook

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestLongErrorsAreCutWithoutSplittingASecret(t *testing.T) {
	var list ErrorList
	list.hide.Add(wire.Quote("hunter2 hunter2"))
	for i := range MaxListedErrors + 2 {
		spelling := []string{"hunter2 hunter2", "hunter2%20hunter2"}[i%2]
		list.Add(strings.Repeat("x", maxErrorBytes-10) + spelling + strings.Repeat("y", 100))
	}
	if text := list.String(); strings.Contains(text, "hunter") || !strings.HasSuffix(text, "[cut]\n- and 2 more") {
		t.Errorf("the list ends with %q", text[len(text)-80:])
	}
}
