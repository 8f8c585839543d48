package stack

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestAnUpdateKeepsHeatsSpellingOfWhatHasNotChanged(t *testing.T) {
	const template = `{"heat_template_version":"2018-08-31","parameters":{"j":{"type":"json"},"n":{"default":4.0,"type":"number"},"s":{"type":"string"}}}`
	for _, test := range []struct{ held, given, want string }{
		{`{"n":3.0}`, `{"n":3}`, `{"n":3.0}`},
		{`{"n":"3.0"}`, `{"n":3}`, `{"n":3.0}`},
		{`{"n":3}`, `{"n":"3.0"}`, `{"n":3}`},
		{`{"n":3.0}`, `{"n":5}`, `{"n":5}`},
		{`{}`, `{"n":4}`, `{"n":4.0}`},
		{`{"s":"e\u0301"}`, `{"s":"\u00e9"}`, "{\"s\":\"e\u0301\"}"},
		{`{"j":{"z":1.0,"b":2}}`, `{"j":{"a":0,"b":3,"z":1}}`, `{"j":{"z":1.0,"b":3,"a":0}}`},
		{`{"j":{"b":1,"z":2}}`, `{"j":{"a":0,"b":1,"z":2}}`, `{"j":{"a":0,"b":1,"z":2}}`},
		{`{"j":"[1.0, 2, 2.0]"}`, `{"j":[0,2,2,1]}`, `{"j":[0,2,2.0,1.0]}`},
		{`{"j":{"e\u0301":1.0}}`, `{"j":{"\u00e9":1}}`, "{\"j\":{\"e\u0301\":1.0}}"},
	} {
		have, err := newRemote(heat.Stack{}, Definition{Template: template, Environment: `{"parameters":` + test.held + `}`})
		if err != nil {
			t.Fatal(err)
		}
		given, _ := jsonvalue.Decode([]byte(test.given))
		encoded := strings.Replace(template, "4.0", "4", 1)
		spec, want, err := parseFor(Spec{Definition: Definition{Template: encoded, Parameters: given.(values)}}, have.content, nil)
		if err != nil {
			t.Fatal(err)
		}
		request, err := updateRequest(spec, want, have, providerTags{}, nil)
		sent, _ := json.Marshal(request.Parameters)
		if err != nil || string(sent) != test.want || request.Template != template {
			t.Errorf("%s over %s sends %s and %s (%v), want %s", test.given, test.held, sent, request.Template, err, test.want)
		}
	}
}

func TestAHiddenValueThatWasTakenOnTrustIsSentOnlyOnceItChanges(t *testing.T) {
	record := Record{Definition: define("", nil), Private: Private{Unseen: []string{"password"}}}
	for _, step := range []struct {
		password string
		sent     bool
	}{{"a", false}, {"a", false}, {"b", true}, {"b", true}} {
		spec := Spec{Definition: define("", values{"password": step.password})}
		record = record.Recording(spec)
		have := mustRemote(t, "parameters: {password: '******'}")
		have.assumed = record.Assumed
		want, _ := parseSpec(spec)
		request, err := updateRequest(spec, want, have, providerTags{}, nil)
		if err != nil || (request.Parameters["password"] != nil) != step.sent || len(request.ClearParameters) > 0 {
			t.Fatalf("%+v: %+v, %v", step, request, err)
		}
	}
}
