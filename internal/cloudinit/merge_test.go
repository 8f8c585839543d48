package cloudinit

import (
	"strings"
	"testing"
)

func TestMerging(t *testing.T) {
	const keepFirst = "list(append)+dict(no_replace,recurse_list)+str()"
	for _, test := range []struct{ first, second, rule, failure, warning string }{
		{first: "packages: [a]", second: "packages: [b]"},
		{first: "hostname: a", second: "hostname: b"},
		{first: "ssh_pwauth: yes", second: "ssh_pwauth: true"},
		{first: "swap: {size: 0x10}", second: "swap: {size: 16, filename: a}"},
		{first: "runcmd: [a]", second: "runcmd:"},
		{first: "ssh_pwauth: on", second: "ssh_pwauth: no", failure: "parts[1]: line 2: ssh_pwauth is a boolean that parts[0] sets differently"},
		{first: "swap: {size: 1}", second: "swap:\n  size: 2", failure: "line 3: swap.size is a number that parts[0]"},
		{first: "ssh_pwauth: true", second: "ssh_pwauth: 'no'", failure: "a string here but a boolean in parts[0]"},
		{first: "runcmd:", second: "runcmd: [a]", failure: "a list here but null in parts[0]"},
		{first: "groups: [a]", second: "groups: admin", failure: "split the string into letters"},
		{first: "groups: [a]", second: "groups: {b: [c]}", failure: "keep only the mapping's keys"},
		{first: "apt: {a: 1}", second: "apt: [a]", failure: "drop this one"},
		{first: "ntp: &n {enabled: true}\napt: {<<: *n}", second: "apt: {enabled: false}", failure: "apt.enabled"},
		{first: "groups: a", second: "groups: [b]", warning: "groups replaces a string from parts[0]"},

		{first: "ssh_pwauth: true", second: "ssh_pwauth: false", rule: replaceMergeType},
		{first: "ssh_pwauth: true", second: "ssh_pwauth: false\nmerge_how: dict(replace)"},
		{first: "ssh_pwauth: true", second: "ssh_pwauth: false\nmerge_how: [{name: dict, settings: [replace]}]"},
		{first: "ssh_pwauth: true", second: "ssh_pwauth:", rule: "dict(allow_delete)"},
		{first: "packages: [a]", second: "packages: [b]", rule: replaceMergeType, warning: "packages replaces a list from parts[0], whose entries are lost"},
		{first: "hostname: a", second: "hostname: b", rule: keepFirst, warning: "hostname is ignored, because parts[0] sets it first"},
		{first: "hostname: a", second: "hostname: b", rule: "list(append)+dict(recurse_array)+str()", failure: "hostname is a string that parts[0] sets differently"},
		{first: "packages: [a]", second: "packages: [b]", rule: "list(append)+dict()", failure: "drop this one"},
		{first: "packages: [a]", second: "packages: [b, c]", rule: "list()+dict(recurse_list)", failure: "keep that list's length"},
		{first: "groups: a", second: "groups: [b]", rule: "str(append)+dict(recurse_list)", failure: "skip this whole part"},
		{first: "fqdn: a", second: "locale: b", rule: "list(append)", failure: "has no dict()"},
		{first: "fqdn: a", second: "locale: b", rule: "list(apend)+dict()", failure: `did you mean "append"`},
		{first: "fqdn: a", second: "merge_type: dcit()", failure: `line 2: merge_type: cloud-init has no merger "dcit"`},
		{first: "fqdn: a", second: "merge_how: [{name: list}]", failure: "name and settings"},
	} {
		t.Run(test.first+" "+test.second+" "+test.rule, func(t *testing.T) {
			parts := numbered(Part{Content: header + test.first}, Part{Content: header + test.second, MergeType: test.rule})
			if test.failure != "" {
				mustFail(t, parts, Options{}, test.failure)
				return
			}
			warnings := strings.Join(mustRender(t, parts, Options{}).Warnings, "\n")
			if (warnings == "") != (test.warning == "") || !strings.Contains(warnings, test.warning) {
				t.Errorf("warned %q, want %q", warnings, test.warning)
			}
		})
	}
}

func TestAConflictNamesThePartThatSetTheValue(t *testing.T) {
	mustFail(t, texts(header+"ntp: {pools: [a]}", header+"ntp: {enabled: true}", header+"ntp: {pools: [b]}", header+"ntp: {enabled: false}"),
		Options{}, "parts[3]", "parts[1]")
}

func TestTemplatesPatchesAndArchivesTakePartInTheMerge(t *testing.T) {
	const on, template = header + "ssh_pwauth: true", "## template: jinja\n" + header
	mustFail(t, texts(on, template+"fqdn: {{ a }}\nssh_pwauth: false"), Options{}, "parts[1]: line 4")
	mustRender(t, texts(on, template+"ssh_pwauth: {{ a }}"), Options{})
	mustRender(t, texts(on, `#cloud-config-jsonp [{"op": "remove", "path": "/ssh_pwauth"}]`, header+"ssh_pwauth: false"), Options{})

	result := mustRender(t, texts(header+"packages: [a]", "#cloud-config-archive\n- 'packages: [b]'"), Options{})
	mustContain(t, strings.Join(result.Warnings, "\n"), "entry 1 of parts[1]", "whose entries are lost")
}
