package deployment

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func TestWhichServersGetNewValues(t *testing.T) {
	type object = map[string]any
	unknown := tf.UnknownPart{}
	before := groupValues{shared: object{"role": "follower"}, own: object{"a": object{"role": "leader"}}}
	for name, c := range map[string]struct {
		planned groupValues
		want    string
	}{
		"nothing":              {before, ""},
		"one server's":         {groupValues{shared: before.shared, own: object{"a": object{"role": "none"}}}, "a"},
		"an overridden value":  {groupValues{shared: object{"role": "none"}, own: before.own}, "b"},
		"the same, unknown":    {groupValues{shared: object{"role": unknown}, own: before.own}, "b"},
		"divided another way":  {groupValues{shared: object{"role": "leader"}, own: object{"b": object{"role": "follower"}}}, ""},
		"a null":               {groupValues{shared: before.shared, own: object{"a": before.own["a"], "b": object{"role": nil}}}, ""},
		"one server's unknown": {groupValues{shared: before.shared, own: object{"a": before.own["a"], "b": unknown}}, "b"},
		"all unknown":          {groupValues{shared: before.shared, opaque: true}, "ab"},
	} {
		got := ""
		for _, label := range []string{"a", "b"} {
			has := deployment.Current{Arguments: deployment.Arguments{InputValues: before.of(label)}}
			wants := deployment.Desired{Arguments: deployment.Arguments{InputValues: c.planned.of(label)}, Unknown: c.planned.unknownOn(label)}
			if deployment.Diff(has, wants).Changed {
				got += label
			}
		}
		if got != c.want {
			t.Errorf("%s: %q get new values, want %q", name, got, c.want)
		}
	}
}
