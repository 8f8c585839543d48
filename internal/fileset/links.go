package fileset

import (
	"fmt"
	"path"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxLinkHops is Linux's limit.
const maxLinkHops = 40

// isFreeLink reports whether an item is a link that says by itself where on the machine it leads.
func (i *item) isFreeLink() bool {
	return i.Kind == wire.KindLink && (i.spec.Link != "" || path.IsAbs(i.Target))
}

// checkLinks names every relative link of a source that would lead somewhere else on the machine than it does here.
func (t tree) checkLinks(items []*item) error {
	var specs []*Spec
	lines := map[*Spec][]string{}
	for _, item := range items {
		if item.Kind != wire.KindLink {
			continue
		}
		fault := t.linkFault(item)
		if fault == "" {
			continue
		}
		if lines[item.spec] == nil {
			specs = append(specs, item.spec)
		}
		lines[item.spec] = append(lines[item.spec], fmt.Sprintf("%q, to %q, which %s", item.source, item.Target, fault))
	}
	var faults []error
	for _, spec := range specs {
		faults = append(faults, &EntryError{spec.Key, fmt.Errorf("has links that cannot be shipped:\n\n%s\n\n"+
			"Add each to exclude, or give its path an entry of its own: with source for what it leads to, or with link for the link as it is",
			terminal.Indent(strings.Join(lines[spec], "\n")))})
	}
	return joinFaults(faults)
}

// linkFault follows a link as the machine will, through every other link on the way, and says if a step leaves the
// directory that it is shipped with. The target need not exist.
func (t tree) linkFault(link *item) string {
	at, ahead := path.Dir(link.Path), []string{path.Base(link.Path)}
	for hops := 0; len(ahead) > 0; {
		step := ahead[0]
		ahead = ahead[1:]
		if step == ".." && at == link.spec.Path {
			return "leads out of the source directory"
		}
		next := path.Join(at, step)
		found := t[next]
		if found == nil || found.Kind != wire.KindLink {
			at = next
			continue
		}
		if found.isFreeLink() {
			return ""
		}
		hops++
		if hops > maxLinkHops {
			return fmt.Sprintf("leads in a circle or through more than %d links", maxLinkHops)
		}
		ahead = append(strings.Split(found.Target, "/"), ahead...)
	}
	return ""
}
