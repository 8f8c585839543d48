package oneoff

import "github.com/terraformproviderheat/terraform-provider-heat/internal/history"

// subject returns what the history says of the run.
func (r Request) subject() history.Subject {
	switch {
	case r.About.Kind != "":
		return r.About
	case r.Read != nil:
		return history.Read(r.Read.Path)
	case r.Action != "":
		return history.Subject{Kind: history.KindStep, Name: r.Name, Action: r.Action}
	}
	return history.Subject{Kind: history.KindAction, Name: r.Name}
}
