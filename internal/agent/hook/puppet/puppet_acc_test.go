//go:build acceptance

package puppet

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccPuppetInputs(t *testing.T) {
	node := hooktest.UseSandbox(t)
	hooktest.WriteFile(t, node+"/conf/hiera.yaml", "version: 5\nhierarchy:\n- {name: Site, path: site.yaml}\n", 0o644)
	hooktest.WriteFile(t, node+"/conf/data/site.yaml", "from_node: kept\nport: overridden\n", 0o644)
	hooktest.WriteFile(t, node+"/conf/puppet.conf", "[main]\ngraph = true\n", 0o644)
	large := strings.Repeat("x", 128<<10) // more than an environment variable holds
	job := hooktest.NewJob(t, "puppet", `
		file { "${facts['heat_outputs_path']}.file": content => $facts['text'] }
		notify { $facts['password']: }
		node default { include seen }
		class seen {
			$facts_seen = [$::port, $::count, $::off, $::nothing, $::db['hosts'], $facts['odd-name'], $::large.length, $facts['deploy_signal_id']]
			$hiera_seen = ['text', 'port', 'db', 'password', 'from_node'].map |$key| { lookup($key) }
			$cloud = ['ec2_metadata', 'az_metadata', 'gce', 'cloud'].filter |$fact| { $fact in $facts }
		}
		exec { '/bin/false': tag => 'left_out' }
		File <| |> { tag +> 'wanted' }
		Notify <| |> { tag +> 'wanted' }`,
		object{
			"text": hooktest.AwkwardText, "port": 80, "nothing": nil, "db": object{"hosts": []any{"é", 1}, "%{::port}": 2}, "odd-name": "odd", "large": large,
			"password": hooktest.SecretText, wire.InputSignalID: "https://swift.test/?temp_url_sig=signature",
		}, "file", "facts", "hiera", "cloud")
	job.Config.Inputs = append(job.Config.Inputs,
		wire.Input{Name: "count", Type: wire.TypeNumber, Value: hooktest.Encode(t, 3)}, wire.Input{Name: "off", Type: wire.TypeBoolean, Value: hooktest.Encode(t, false)})
	job.Secrets = []string{"password"}
	job = hooktest.WithOptions(t, job, object{
		"enable_hiera": true, "enable_debug": true, "tags": "wanted",
		"exports": object{"facts": object{"variable": "seen::facts_seen"}, "hiera": object{"variable": "seen::hiera_seen"}, "cloud": object{"variable": "seen::cloud"}},
	})

	got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	got.WantOutput(t, "file", hooktest.AwkwardText)
	got.WantJSON(t, "facts", []any{"80", 3, false, "", []any{"é", 1}, "odd", len(large), nil})
	got.WantJSON(t, "hiera", []any{hooktest.AwkwardText, 80, object{"hosts": []any{"é", 1}, "%{::port}": 2}, hooktest.SecretText, "kept"})
	got.WantOutput(t, "cloud", "[]")
	if printed := got.Stdout + got.Stderr; !strings.Contains(printed, "Debug:") || strings.Contains(printed, "temp_url_sig") {
		t.Error("want debug output, without the signed URL")
	}
	hooktest.WantNowhere(t, "s3cr3t", node, job.CacheDir)
}

func TestAccPuppetStockHieraLayout(t *testing.T) {
	node := hooktest.UseSandbox(t)
	t.Setenv("HEAT_PUPPET_HIERA_DATADIR", node+"/conf/hieradata")
	hooktest.WriteFile(t, node+"/conf/hiera.yaml", fmt.Sprintf(
		":backends: [json]\n:json:\n  :datadir: '%s/conf/hieradata'\n:hierarchy: ['heat_config_%%{::deploy_config_name}']\n", node), 0o644)
	hooktest.WriteFile(t, node+"/extra/app/manifests/init.pp", `class app($port, $password) {
		file { "${::heat_outputs_path}.seen": content => "${port} ${password} [${facts['plain']}]" } }`, 0o644)
	job := hooktest.NewJob(t, "puppet", "include app", object{"app::port": 80, "app::password": hooktest.SecretText, "plain": "x"}, "seen")
	job.Secrets = []string{"app::password"}
	job = hooktest.WithOptions(t, job, object{"enable_hiera": true, "enable_facter": false, "modulepath": node + "/extra"})

	hooktest.Run(t.Context(), hooks, job).Want(t, 0).WantOutput(t, "seen", "80 "+hooktest.SecretText+" []")
	hooktest.WantFile(t, node+"/conf/hieradata/heat_config_site.json", "{\n    \"app::port\": 80,\n    \"plain\": \"x\"\n}", 0o600)
	hooktest.WantNowhere(t, "s3cr3t", node)

	inputs := object{"text": hooktest.AwkwardText, "db": object{"%{::kernel}": []any{"%{hiera('text')}", "100%"}}}
	job = hooktest.NewJob(t, "puppet", "$seen = [lookup('text'), lookup('db')]", inputs, "seen")
	job = hooktest.WithOptions(t, job, object{"enable_hiera": true, "exports": object{"seen": object{"variable": "seen"}}})
	hooktest.Run(t.Context(), hooks, job).Want(t, 0).WantJSON(t, "seen", []any{inputs["text"], inputs["db"]})
}

func awkwardTexts() []any {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\`, `\`, `'`, `"`, "$", "{", "}", "u", "n", "\n", "\r", "\x00", "é", "#", "@(", " "}
	texts := []any{hooktest.AwkwardText, ""}
	for range 500 {
		var text string
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		texts = append(texts, text)
	}
	return texts
}

func TestAccPuppetComponents(t *testing.T) {
	node := hooktest.UseSandbox(t)
	repo := newRepository(t)
	repo.commit("manifests/step.pp", `define app::step($log, $word = $title) { exec { $title: command => "/bin/echo ${word} >>${log}" } }`)
	repo.commit("manifests/init.pp", `class app($data, $log) {
		$word = 'referred'
		$nothing = undef
		$wrapped = [$trusted['certname'], Binary('/w=='), { 80 => Sensitive('http') }, { '__pvalue' => 1 }]
		file { "${::heat_outputs_path}.name": content => $trusted['certname'] }
		file { "${::heat_outputs_path}.served": source => 'puppet:///modules/app/motd' }
		app::step { 'class': log => $log }
		@@app::peer { 'db-1': port => 5432, token => Sensitive('t'), nested => [Sensitive('n')] }
		@@app::peer { 'db-10': port => 1 }
		@@app::peer { 'cache': port => 2 } }`)
	repo.commit("files/motd", "served")
	repo.commit("manifests/peer.pp", `define app::peer($port, $token = undef, $nested = undef) { fail('only exported') }`)
	hooktest.WriteFile(t, node+"/code/environments/production/modules/local/manifests/init.pp", `class local($log) { app::step { 'local': log => $log } }`, 0o644)

	log := filepath.Join(t.TempDir(), "log")
	data := object{"texts": awkwardTexts(), hooktest.AwkwardText: []any{1, -2.5, json.RawMessage("1e+21"), true, nil, object{}, []any{[]any{}}}}
	step := func(title any, attributes object) object {
		attributes["log"] = log
		return object{"type": "definition", "name": "app::step", "title": title, "attributes": attributes}
	}
	job := hooktest.NewJob(t, "puppet", object{"components": []object{
		step([]string{"z", "y"}, object{"word": "first"}),
		{"type": "class", "name": "app", "attributes": object{"data": data, "log": log}},
		step(hooktest.AwkwardText, object{"word": object{"__ref": "app::word"}}),
		{"type": "class", "name": "local", "attributes": object{"log": log}},
	}}, object{"source": repo.dir}, "served", "log", "data", "word", "nothing", "db", "cache", "wrapped", "name")
	job = hooktest.WithOptions(t, job, object{
		"modules": []object{{"name": "app", "source": object{"get_input": "source"}}},
		"exports": object{
			"log": object{"file": log}, "data": object{"variable": "app::data"}, "word": object{"variable": "app::word"},
			"nothing": object{"variable": "app::nothing"}, "wrapped": object{"variable": "app::wrapped"},
			"db": object{"resource": "App::Peer", "title": "db-1"}, "cache": object{"resource": "app::peer", "title": "^c.*"},
		},
	})

	got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	got.WantOutput(t, "log", "first\nfirst\nclass\nreferred\nlocal\n")
	got.WantOutput(t, "served", "served")
	got.WantJSON(t, "data", data)
	got.WantOutput(t, "word", "referred")
	got.WantOutput(t, "nothing", "")
	got.WantJSON(t, "wrapped", []any{wire.Text(got.Outputs["name"]), "/w==", object{"80": "http"}, object{"__pvalue": 1}})
	got.WantJSON(t, "db", object{"port": 5432, "token": "t", "nested": []any{"n"}})
	got.WantJSON(t, "cache", object{"port": 2})
}

func TestAccPuppetFailures(t *testing.T) {
	hooktest.UseSandbox(t)
	t.Run("resource", func(t *testing.T) {
		dir := t.TempDir()
		job := hooktest.NewJob(t, "puppet", object{"manifests": []string{
			`file { "${dir}/first": content => '' }`,
			"file { \"${heat_outputs_path}.why\": content => 'partly' }\nexec { 'start/[it]': command => '/bin/sh -c \"exit 3\"' }\nfile { \"${dir}/no/such\": content => '' }",
			`file { "${dir}/third": content => '' }`,
		}}, object{"dir": dir}, "why")
		got := hooktest.Run(t.Context(), hooks, job).Want(t, 6, "Puppet failed in manifest 2 of 3:\n- Exec[start/[it]] at manifest-2.pp:2: ", "returned 3", "File["+dir+"/no/such]")
		got.WantOutput(t, "why", "partly")
		if !hooktest.Exists(dir+"/first") || hooktest.Exists(dir+"/third") || strings.Count(got.Reason, "\n- ") != 2 {
			t.Errorf("want the first manifest applied, the third not, and two errors:\n%s", got.Reason)
		}
	})
	t.Run("reference", func(t *testing.T) {
		job := hooktest.NewJob(t, "puppet", object{"components": []object{
			{"type": "definition", "name": "notify", "title": "a", "attributes": object{"message": object{"__ref": "no::such"}}},
		}}, nil)
		hooktest.Run(t.Context(), hooks, job).Want(t, 1, "__ref names $no::such", "component-1.pp:2")
	})
	t.Run("exports", func(t *testing.T) {
		job := hooktest.NewJob(t, "puppet", "@@notify { ['a', 'b']: }", nil, "variable", "file", "none", "several")
		job = hooktest.WithOptions(t, job, object{"exports": object{
			"variable": object{"variable": "no::such"}, "file": object{"file": "/no/such"},
			"none": object{"resource": "Notify", "title": "c"}, "several": object{"resource": "Notify"},
		}})
		hooktest.Run(t.Context(), hooks, job).Want(t, 1, "no manifest sets $no::such", "/no/such", `title matches "c"`, "Notify[a] and Notify[b]")
	})
}

func TestAccPuppetVersion(t *testing.T) {
	hooktest.UseSandbox(t)
	version := strings.TrimSpace(hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "script", "puppet --version", nil)).Want(t, 0).Stdout)
	major, _, _ := strings.Cut(version, ".")
	// A Puppet of another version comes first on the path.
	other := t.TempDir()
	hooktest.WriteFile(t, other+"/puppet", "#!/bin/sh\necho "+major+"0.0.0", 0o755)
	t.Setenv("PATH", other+":"+os.Getenv("PATH"))

	job := hooktest.NewJob(t, "puppet", "\nnotice(", nil)
	hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, object{"puppet_version": major})).Want(t, 1, "Syntax error", "manifest.pp")
	hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, object{"puppet_version": "2.7"})).Want(t, 127, "asks for Puppet 2.7", major+"0.0.0", version)
}

func TestAccPuppetCancel(t *testing.T) {
	hooktest.UseSandbox(t)
	dir := t.TempDir()
	job := hooktest.NewJob(t, "puppet", object{"manifests": []string{
		`exec { "/bin/sh -c 'echo \$\$ >${dir}/pid; exec sleep 600'": }`,
		`file { "${dir}/second": content => '' }`,
	}}, object{"dir": dir})
	hooktest.CancelOnceStarted(t, hooks, job, dir+"/pid")
	if hooktest.Exists(dir + "/second") {
		t.Error("the next manifest was applied")
	}
}

func TestAccPuppetShippedModules(t *testing.T) {
	node := hooktest.UseSandbox(t)
	hooktest.WriteFile(t, node+"/code/modules/base/manifests/init.pp", `class base { $name_seen = $facts['deploy_config_name'] }`, 0o644)
	job := hooktest.NewJob(t, "puppet", "include base, shop", object{"deploy_config_name": "mine"}, "seen")
	job = hooktest.WithFiles(t, job, map[string]string{
		"modules/shop/files/motd": "hello",
		"modules/shop/manifests/init.pp": `class shop {
			file { "${::heat_outputs_path}.seen": content => "${file('shop/motd')} ${base::name_seen} ${::heat_files_path}" } }`,
	})
	job = hooktest.WithOptions(t, job, object{"enable_hiera": true})
	hooktest.Run(t.Context(), hooks, job).Want(t, 0).WantOutput(t, "seen", "hello mine "+job.FilesDir)
}
