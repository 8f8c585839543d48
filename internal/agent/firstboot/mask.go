package firstboot

import (
	"io/fs"
	"regexp"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

const (
	// shortestSecret keeps values such as "true" from being hidden wherever they appear.
	shortestSecret = 6
	// shortestLine is the least length of a line of the user data that is hidden.
	shortestLine = 12
)

// secretForms match what is a secret by its place. The second group of each is the secret.
var secretForms = []*regexp.Regexp{
	regexp.MustCompile(`(://[^\s?"']+\?)([^\s"']+)`),
	regexp.MustCompile(`(://)([^\s/@]+:[^\s/]+)(@)`),
	regexp.MustCompile(`(?i)((?:pass(?:word|wd|phrase)?|secret|token|credential|[_-]key|apikey|_sig)["']?[ \t]*[:=][ \t]*)("[^"\n]+"|'[^'\n]+'|["']?[^\s"']+)`),
	regexp.MustCompile(`(?i)(--[\w-]*(?:password|secret|token|key) +|Bearer +|Authorization: Basic +)("[^"\n]+"|'[^'\n]+'|[^\s"']+)`),
}

var (
	// userAndPassword is a line for chpasswd.
	userAndPassword = regexp.MustCompile(`(?m)(^[ \t-]*|echo +)["']?[\w.-]+:([^\s/"'][^\s"']*)["']?[ \t]*(?:$|\|)`)
	// longWord is taken for a key or a token if it has a digit.
	longWord = regexp.MustCompile(`[A-Za-z0-9+]{12,}`)
)

// userDataMask returns a function that makes what cloud-init printed printable, and hides secrets in it.
// Nothing says which parts of the user data are secret, so it hides the lines of it that are repeated, and whatever
// looks like a secret there or in the text.
func userDataMask(root fs.FS) func(string) string {
	var mask redact.Mask
	// The scripts and the cloud-config are decoded, which the parts of the whole may not be.
	names, _ := fs.Glob(root, instanceDir+"scripts/*")
	for _, name := range append(names, instanceDir+"cloud-config.txt", instanceDir+"user-data.txt.i", instanceDir+"vendor-data.txt.i") {
		addSecrets(&mask, read(root, name))
	}
	return func(text string) string {
		text = terminal.Printable(mask.Text(text)) // colours would keep the forms from matching
		for _, form := range secretForms {
			text = form.ReplaceAllString(text, "${1}"+redact.Cover+"${3}")
		}
		return text
	}
}

func addSecrets(mask *redact.Mask, userData string) {
	for line := range strings.Lines(userData) {
		// A line that is one plain word is most often a path or a package, which an error needs to name.
		line = strings.TrimLeft(strings.TrimSpace(line), "- ")
		if len(line) >= shortestLine && strings.ContainsAny(line, " =:") {
			mask.AddLiteral(line)
		}
	}
	for _, form := range append(secretForms, userAndPassword) {
		for _, found := range form.FindAllStringSubmatch(userData, -1) {
			secret := strings.Trim(found[2], `"'`)
			if len(secret) >= shortestSecret {
				mask.AddLiteral(secret)
			}
		}
	}
	for _, word := range longWord.FindAllString(userData, -1) {
		if strings.ContainsAny(word, "0123456789") {
			mask.AddLiteral(word)
		}
	}
}
