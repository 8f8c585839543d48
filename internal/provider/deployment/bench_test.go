//go:build acceptance

package deployment_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
)

// Today's way is a stack of OS::Heat::SoftwareDeployment, delivered by os-collect-config. It is applied through
// heat_stack too, which waits more closely than the openstack command does.

const (
	stockPolling = 30 * time.Second
	// The stock collector doubles its pause from 1 s, and reaches 30 s after this long.
	stockSettling = 35 * time.Second
	// Our agent polls faster for a few seconds after its start.
	agentSettling = 8 * time.Second
)

// contender runs a chain of scripts, each of which takes the output of the one before.
type contender struct {
	*acctest.Workspace
	polling, settling time.Duration
	write             func(links, edition int)
}

func linkScript(edition int) string {
	return fmt.Sprintf("#!/bin/sh\nprintf %%s \"$previous.%d\" >\"$heat_outputs_path.value\"\n", edition)
}

func ourContender(b *testing.B, polling time.Duration) contender {
	project := acctest.NewProject(b)
	made, err := project.Nodes().Create(context.Background(), node.Spec{Name: "bench", PollInterval: polling.String()})
	acctest.Must(b, err)
	agent := acctest.StartAgent(b, made.AgentConfig, "")
	w := project.Workspace()
	return contender{w, polling, agentSettling, func(links, edition int) {
		agent.Restart() // otherwise it would poll quicker for minutes after its last run
		parts := []string{fmt.Sprintf("resource \"heat_software_config\" \"link\" {\nname = \"link\"\nconfig = %q\ninputs = { previous = {} }\noutputs = { value = {} }\n}", linkScript(edition))}
		previous := `"start"`
		for i := range links {
			parts = append(parts, fmt.Sprintf("resource \"heat_software_deployment\" \"link%d\" {\nname = \"link%[1]d\"\nserver_id = %q\n"+
				"config_id = heat_software_config.link.id\ninput_values = { previous = %s }\n}", i, made.ID, previous))
			previous = fmt.Sprintf("heat_software_deployment.link%d.outputs.value", i)
		}
		w.Write(append(parts, fmt.Sprintf("output \"last\" { value = %s }", previous))...)
	}}
}

func stockContender(b *testing.B, polling time.Duration) contender {
	project := acctest.NewProject(b)
	server, w := project.NewServer(), project.Workspace()
	c := contender{w, polling, 0, func(links, edition int) {
		resources := fmt.Sprintf("  link: {type: OS::Heat::SoftwareConfig, properties: {group: script, config: %q, inputs: [{name: previous}], outputs: [{name: value}]}}\n", linkScript(edition))
		previous := "start"
		for i := range links {
			resources += fmt.Sprintf("  link%d: {type: OS::Heat::SoftwareDeployment, properties: {name: link%[1]d, server: %q, "+
				"config: {get_resource: link}, signal_transport: CFN_SIGNAL, input_values: {previous: %s}}}\n", i, server.ID, previous)
			previous = fmt.Sprintf("{get_attr: [link%d, value]}", i)
		}
		w.WriteFile("chain.yaml", fmt.Sprintf("heat_template_version: 2018-08-31\nresources:\n%soutputs:\n  last: {value: %s}\n", resources, previous))
		w.Write(`resource "heat_stack" "chain" {`, `name = "chain"`, `template = file("chain.yaml")`, "preview = false", "}",
			`output "last" { value = heat_stack.chain.outputs.last }`)
	}}
	if polling == stockPolling {
		acctest.StartStockAgent(b, server.MetadataURL, 0)
		time.Sleep(stockSettling)
	} else {
		acctest.StartStockAgent(b, server.MetadataURL, polling)
	}
	return c
}

// meanApply times applies that start at evenly spread moments of the agent's idle polling.
func (c contender) meanApply(b *testing.B, links, samples int) float64 {
	c.write(1, 0)
	c.Apply()
	var total time.Duration
	for sample := 1; sample <= samples; sample++ {
		c.write(links, sample)
		time.Sleep(c.settling + c.polling*time.Duration(2*sample-1)/time.Duration(2*samples))
		start := time.Now()
		printed := c.Apply()
		total += time.Since(start)
		acctest.Contains(b, printed, fmt.Sprintf(`last = "start%s"`, strings.Repeat(fmt.Sprint(".", sample), links)))
	}
	return total.Seconds() / float64(samples)
}

func BenchmarkAgainstHeat(b *testing.B) {
	for _, race := range []struct {
		name                string
		links, stockSamples int
		ours, stock         time.Duration
	}{
		{"change-a-script", 1, 6, 3 * time.Second, stockPolling},
		{"chain-of-five", 5, 1, 3 * time.Second, stockPolling},
		{"chain-of-five-polling-every-second", 5, 3, time.Second, time.Second},
	} {
		b.Run(race.name, func(b *testing.B) {
			ours := ourContender(b, race.ours).meanApply(b, race.links, 6)
			stock := stockContender(b, race.stock).meanApply(b, race.links, race.stockSamples)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "s/apply")
			b.ReportMetric(stock, "stock-s/apply")
			b.ReportMetric(stock/ours, "times-faster")
		})
	}
}

// BenchmarkBootToFirstResult boots a machine while an apply already waits for it, beside one with an empty script.
func BenchmarkBootToFirstResult(b *testing.B) {
	const samples = 4
	var bare, toResult time.Duration
	for range samples {
		start := time.Now()
		machine := acctest.Boot(b, []byte("#!/bin/sh\n"))
		bare += time.Since(start)
		machine.Do("remove")

		w := acctest.NewProject(b).Workspace()
		w.Write(acctest.NodeWith(`name = "web"`, "agent = data.heat_agent.linux.artifact"), acctest.CountingDeployment(acctest.WebNode))
		w.Apply("-target=" + acctest.WebNode)
		userData := w.Attr(acctest.WebNode, "user_data")
		apply := w.Start("apply", "-auto-approve")
		acctest.Eventually(b, "the apply waits", func() bool { return strings.Contains(apply.Output(), "heat_software_deployment.count: Creating") })
		time.Sleep(agentSettling) // the waiter has slowed down, as it would have while Nova built the server
		start = time.Now()
		machine = acctest.Boot(b, []byte(userData))
		printed, _ := apply.Wait()
		toResult += time.Since(start)
		acctest.Contains(b, printed, "Apply complete")
		machine.Do("remove")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bare.Seconds()/samples, "s/boot")
	b.ReportMetric(toResult.Seconds()/samples, "s/first-result")
}
